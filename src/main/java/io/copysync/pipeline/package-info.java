/**
 * Drives a source into the target: batching, threads, back-pressure, copies of existing rows, retries and meters.
 */
@NullMarked
package io.copysync.pipeline;

import org.jspecify.annotations.NullMarked;

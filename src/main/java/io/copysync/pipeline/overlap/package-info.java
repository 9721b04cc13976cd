/**
 * Decides how batches may overlap in the target: which of a batch's changes must wait for earlier batches, how many
 * batches pay at a time, and how large they should be. Pure.
 */
@NullMarked
package io.copysync.pipeline.overlap;

import org.jspecify.annotations.NullMarked;

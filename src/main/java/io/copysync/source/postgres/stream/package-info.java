/** Runs the streams of a slot, and makes sure that the log is still the one that the target was built from. */
@NullMarked
package io.copysync.source.postgres.stream;

import org.jspecify.annotations.NullMarked;

/** Reads existing rows in a snapshot that is tied to a position in the source's log. */
@NullMarked
package io.copysync.source.postgres.snapshot;

import org.jspecify.annotations.NullMarked;

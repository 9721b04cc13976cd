/**
 * Gives a table that keeps its past the changes that are still in the log, before a copy replaces them or the table leaves
 * the sync. Not part of the public API.
 */
@NullMarked
package io.copysync.drain;

import org.jspecify.annotations.NullMarked;

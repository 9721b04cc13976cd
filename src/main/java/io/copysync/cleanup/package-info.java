/**
 * Takes data out of the target again: the tables, columns and origins that a sync no longer feeds, and what is kept of
 * a deleted row.
 */
@NullMarked
package io.copysync.cleanup;

import org.jspecify.annotations.NullMarked;

/**
 * The contract of a live database: its tables, a consistent copy of their rows, and its log from a position on. Not
 * part of the public API.
 */
@NullMarked
package io.copysync.source.live;

import org.jspecify.annotations.NullMarked;

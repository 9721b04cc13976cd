/**
 * Gives a table that keeps its past the changes that are still in the log, before a copy replaces them or the table
 * leaves the sync. Not part of the public API.
 *
 * <p>Such a table stays in the stream while it needs a copy, as does a mirror that MySQL's cascades pass through on
 * their way to one. Its stored phase then has a position, and the source hands its rows to a {@code Drain} in the shape
 * in which they were logged.
 *
 * <ol>
 *   <li>{@code DrainRound} streams to the source's head, takes the snapshot, and streams exactly to the snapshot's
 *       position.
 *   <li>The table is paused there, and the copy starts. The other tables stream on, and nothing is acknowledged.
 *   <li>If the copy fails or the process dies, the stream goes back to that position, and the table is drained further.
 * </ol>
 *
 * <p>{@code ColumnLineage} tells which columns PostgreSQL's earlier rows had, and {@code EarlierShapes} does so for
 * MySQL. {@code ShapeFitting} puts the rows under today's names, so that they pass today's rules. What cannot be read
 * or written is skipped and stored in {@code Gaps}. {@code Departures} drains a dropped or pending table under its
 * stored definition, before its target table may pass to another.
 */
@NullMarked
package io.copysync.drain;

import org.jspecify.annotations.NullMarked;

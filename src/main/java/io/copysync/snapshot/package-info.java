/**
 * Copies the rows that a source table has already: planning, workers and progress.
 *
 * <ul>
 *   <li>An empty table is loaded by COPY, in parallel over tables and over ranges of pages or keys. A created table
 *       gets its key afterwards. One that has indexes already has them rebuilt where {@code IndexRebuild} finds that
 *       safe.
 *   <li>Any other table goes through {@code StagedMerge}, which writes only the differences, so the target's own
 *       columns survive. The table's {@code RowPolicy} says what becomes of a row that the source has changed or lacks.
 *   <li>On an engine that wants short transactions, both commit every 30,000 rows. The merge then keeps the source's
 *       rows in a {@code Spool} instead of a {@code SingleStage}, and the table's position is stored only after the
 *       last piece.
 *   <li>After a crash, finished tables stay, and a large unfinished one goes on through {@code ResumableRanges}. The
 *       keys that have changed meanwhile may take a quarter of the heap.
 *   <li>{@code snapshot.existing-rows} applies only when the sync first meets a table. If {@code keep} left rows that
 *       the source lacks, a later copy cannot tell them from deleted rows, and stops until {@code resync} is run for
 *       that table.
 *   <li>A copy or a TRUNCATE stops if another sync writes the same table, since it would remove that sync's rows.
 *       Replays, jobs and sinks may share a table with each other, but not with a live sync. A sync sees another only
 *       if its role may read that sync's state table.
 * </ul>
 */
@NullMarked
package io.copysync.snapshot;

import org.jspecify.annotations.NullMarked;

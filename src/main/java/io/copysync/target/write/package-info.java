/**
 * Plans the statements for one table's folded changes, and runs them.
 *
 * <ul>
 *   <li>A delete copies the keys into a stage, and joins that. Without a key it matches the rows' text, and a large
 *       table that often loses rows gets an index on a hash of them.
 *   <li>An update joins a stage too. It is a delete and a COPY where the dialect prefers that, and no trigger or column
 *       of the target's own would notice. One that omits a TOASTed value and finds no row is an error, and a whole one
 *       inserts the row.
 *   <li>A move stages the values that it inherits, deletes all old keys, and then inserts all new ones, so that keys
 *       may swap.
 *   <li>An insert is a COPY into the table. It becomes an upsert after a duplicate, or if nothing enforces the key and
 *       the row may be there.
 * </ul>
 *
 * <p>Where the key has an index, the planner is told to use it, in key order. Where an engine has no {@code ctid}, one
 * of several equal rows is deleted by deleting all and inserting the others again.
 */
@NullMarked
package io.copysync.target.write;

import org.jspecify.annotations.NullMarked;

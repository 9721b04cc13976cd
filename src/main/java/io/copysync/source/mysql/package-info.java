/**
 * MySQL and MariaDB as a live source. Its packages use each other in this order: sql, server, catalog, value, snapshot,
 * binlog. Not part of the public API.
 *
 * <ul>
 *   <li>Definitions come from {@code information_schema}. The binlog's DDL only tells which table or column became
 *       which.
 *   <li>A transaction is held until its outcome is known. One above 32 MB, or a sixteenth of the heap, is read twice
 *       instead.
 *   <li>A checkpoint holds a file, an offset, that file's creation time, and the GTIDs up to there.
 *   <li>Columns that the server adds, such as hashes of long unique keys, are left out. Invisible and generated ones
 *       are ordinary.
 *   <li>Unlogged cascades are repeated in source order, also for excluded parents, and not under
 *       {@code foreign_key_checks=0}. They cannot be followed through an excluded or filtered table, a column that a
 *       filter reads, a hidden key, a generated column that depends on the key, a row function or {@code record}.
 * </ul>
 */
@NullMarked
package io.copysync.source.mysql;

import org.jspecify.annotations.NullMarked;

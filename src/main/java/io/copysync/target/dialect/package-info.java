/**
 * What each engine can do, and the SQL that differs between them. Engine names stay in this package.
 *
 * <p>On Greenplum an UPDATE locks its whole table, so each sync has its own state table. State, dead letters and stages
 * are heaps, and a stage is distributed like its table. Types whose text depends on a setting are compared in binary,
 * since a segment may miss the setting. Append-optimized tables have no key, so replayed and pushed inserts first
 * delete by key.
 *
 * <p>On YugabyteDB, COPY says {@code ROWS_PER_TRANSACTION 0}, and its row count is checked. There is no {@code ON
 * CONFLICT} or savepoint per row, since each would flush the write buffer. TRUNCATE is a DELETE. A merge above
 * {@code temp_file_limit} goes by hash slices. One {@code PREPARE} makes a session sticky in the Connection Manager.
 */
@NullMarked
package io.copysync.target.dialect;

import org.jspecify.annotations.NullMarked;

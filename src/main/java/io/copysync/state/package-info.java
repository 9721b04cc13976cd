/**
 * What a sync stores about itself, in one table of its own in the target's schema {@code copysync}.
 *
 * <p>These are its keys. A value without a version of its own has that of {@code format}.
 *
 * <ul>
 *   <li>{@code format}: the version of all these rows, {@code 3}. A run raises the {@code 1} or {@code 2} of an earlier
 *       release, and a release refuses a later one.
 *   <li>{@code source}: the server and database in which this sync owns its slot.
 *   <li>{@code offset/<stream>}: a checkpoint. The stream is {@code log} for a live source, and else there is one per
 *       file, job or partition.
 *   <li>{@code offset/partitions/<name>} (JSON, version 1): which Kafka partition has had a table's records from Canal
 *       or Maxwell, and the time of its last statement.
 *   <li>{@code note/replay.kafka:<partition>} (JSON, version 1): the ranges of a Kafka partition's offsets that replays
 *       have applied.
 *   <li>{@code note/replay.cascade:delete:<table>}, or with {@code update} (JSON, version 1): a cascading foreign key
 *       that a log's MySQL DDL has shown.
 *   <li>{@code note/<key>}: what a source stores with its checkpoint, such as its timeline and last commit, its schema
 *       history, or the rules that a log was replayed with.
 *   <li>{@code table/<name>} (JSON): source name and id, columns, catalog fingerprint, phase and position. A draining
 *       table also has {@code unread}. The fingerprint of a pending MySQL table has the names that it has got since.
 *   <li>{@code written/<name>}: the OID of a table that a replay, job or sink has written.
 *   <li>{@code gaps/<name>} (JSON, version 1): the times for which a table with {@code keep} may lack states, each with
 *       {@code from}, {@code to} and {@code why}.
 *   <li>{@code keeping/<name>} (JSON, version 1): the {@code keep} and {@code origin} rules that a table was written
 *       with, and its columns.
 *   <li>{@code masks/<name>} (JSON, version 1): for each column that has had a mask, the masks that its stored values
 *       may have, and whether a copy is due.
 *   <li>{@code forms/<name>} (JSON, version 1): the column types, enum labels and composites of a table with
 *       {@code timestamps}, to tell when DDL has changed its values.
 *   <li>{@code footprint/<name>} (JSON, version 1): the columns that each origin has written in a table, and whether
 *       the sync made the table and each column, by OID and column number, with each column's type. A
 *       column that a rename has left behind names the one that took over.
 *   <li>{@code object/<id>}, {@code objects} (JSON, version 1): each index, constraint or other object that
 *       {@code target.objects} has built, and a summary for {@code status}.
 *   <li>{@code cutover}, {@code carried/<kind>} (JSON, version 1): that the sync has been cut over, and what a cutover
 *       has carried outside the log.
 *   <li>{@code note/rules/rule/<rule>}, {@code note/rules/table/<name>} (JSON, version 1): each stored rule, and what
 *       rules must do to each source table, with the column renames that its last survey reported. They outlast a gap in the log.
 *   <li>{@code renaming/<n>}: where DDL runs alone, each rename that the source may repeat: the version {@code 1}, then
 *       the names.
 *   <li>{@code resync/<name>}: a request to copy a table again, or all of them for {@code *}.
 *   <li>{@code ranges/<name>/…}: an unfinished copy: {@code head} has its position, and each other row is a range that
 *       it has committed.
 *   <li>{@code audit/<name>} (JSON): when the audit last compared a table and proved it equal, and what it found.
 *   <li>{@code copy}: a token that fences off the workers of an earlier copy.
 *   <li>{@code hold}: the barrier at which {@code verify} and the sync agree on one position.
 *   <li>{@code heartbeat}: the time, the lag and the progress of copies, for {@code status}.
 *   <li>{@code stop} (JSON, version 1): when and why an error ended the sync, as {@code FailureText} words it. The next
 *       run removes it.
 *   <li>{@code dead-letters}: a counter that numbers the rows of {@code copysync.<name>$dead_letters}, and serves as
 *       their lock.
 *   <li>{@code offset/flink}: the random position of the last Flink checkpoint applied. Later changes wait in
 *       {@code copysync.<name>$spool}, as encrypted chunks. Flink's state holds their keys and their version, 1.
 * </ul>
 */
@NullMarked
package io.copysync.state;

import org.jspecify.annotations.NullMarked;

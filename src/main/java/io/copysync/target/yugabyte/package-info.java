/**
 * What YugabyteDB needs beyond a dialect: connections to each of its nodes, and DDL that runs before a transaction
 * instead of in it. Only {@code target.wiring} refers to this package.
 *
 * <ul>
 *   <li>{@code DdlFirst} commits before and after DDL, and lets a sync's sessions take turns. A transaction that turns
 *       out to need DDL is rolled back and redone, as it is after a conflict.
 *   <li>A source transaction that changes the schema is the first of its batch. {@code DdlFirstWriter} runs that DDL
 *       and creates the stages before the batch's transaction begins, so after a crash no rows of an older transaction
 *       can come.
 *   <li>{@code RenameJournal} notes each rename before it is made. Other changes are planned from the catalog, and can
 *       be repeated.
 *   <li>{@code Cluster} hands the pool connections to each node in turn. The nodes are remembered from one run to the
 *       next, in the sync's {@code Resources}.
 * </ul>
 */
@NullMarked
package io.copysync.target.yugabyte;

import org.jspecify.annotations.NullMarked;

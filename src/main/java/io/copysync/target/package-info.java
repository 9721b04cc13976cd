/**
 * The target database: its connections, and transactions that commit rows together with their checkpoint. The
 * subpackages apply batches, load snapshots and keep dead letters, and know engines only through a dialect and a schema
 * strategy.
 *
 * <p>Threads share the {@link io.copysync.target.Target}. Here and in the subpackages, an object that is given a
 * session belongs to the thread that has that session.
 *
 * <p>Encoding, date and interval styles, float digits, array and XML options, the search path and all timeouts are
 * pinned once per connection. {@code Lease} gives a lent connection its settings back, and makes them in each
 * transaction if a pooler is in between. If the database has a user's function in an index, a check, a default or a
 * firing trigger, the statements on users' tables run under the role's search path. The catalog and the state are
 * always read under the pinned one.
 */
@NullMarked
package io.copysync.target;

import org.jspecify.annotations.NullMarked;

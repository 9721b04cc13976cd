/**
 * The target database: its connections, and transactions that commit rows together with their checkpoint. The
 * subpackages apply batches, load snapshots and keep dead letters, and know engines only through a dialect and a schema
 * strategy.
 *
 * <p>Threads share the {@link io.copysync.target.Target}. Here and in the subpackages, an object that is given a session
 * belongs to the thread that has that session.
 */
@NullMarked
package io.copysync.target;

import org.jspecify.annotations.NullMarked;

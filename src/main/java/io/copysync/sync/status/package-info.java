/**
 * Tells where a live sync stands, to its own process and to others.
 *
 * <p>The request watch and the heartbeat reporter take turns on the {@code Lookout}'s connection, with single
 * statements: one a second for requests, and two every 5 s for the lag and status. They use no {@code LISTEN}, which
 * Greenplum, YugabyteDB and poolers lack.
 */
@NullMarked
package io.copysync.sync.status;

import org.jspecify.annotations.NullMarked;

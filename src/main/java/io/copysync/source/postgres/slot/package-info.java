/** The sync's replication slot and publication, and positions in the source's log. */
@NullMarked
package io.copysync.source.postgres.slot;

import org.jspecify.annotations.NullMarked;

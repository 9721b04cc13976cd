package io.copysync.verify;

import io.copysync.event.TableShare;
import io.copysync.postgres.Connections;
import io.copysync.postgres.PgDriver;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.state.TableState;
import java.sql.Connection;
import java.util.Map;

/**
 * A snapshot of each side.
 *
 * @param survey the source's tables just before its snapshot
 * @param target in a transaction that sees one state
 * @param tracked what a live sync has stored about its tables, by target name; empty if the target has no such sync
 * @param aligned whether a running sync had brought the target to just the source's position
 */
record SnapshotPair(
        LiveSource.Survey survey,
        Snapshot source,
        Connection target,
        Map<TableShare, TableState> tracked,
        boolean aligned)
        implements AutoCloseable {
    /** Ends the statements that are running, from any thread. */
    void abort() {
        Connections.discard(source);
        Connections.discard(() -> PgDriver.cancel(target));
    }

    @Override
    public void close() {
        Connections.discard(source);
        Connections.discard(target::rollback);
        Connections.discard(target);
    }
}

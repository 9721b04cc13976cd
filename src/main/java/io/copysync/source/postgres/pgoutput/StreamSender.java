package io.copysync.source.postgres.pgoutput;

import io.copysync.postgres.Sql;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.stream.ReplicationStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.PrimitiveIterator;
import java.util.StringJoiner;

/** The server at the other end of a replication stream. */
record StreamSender(Slot slot, ReplicationStream stream) implements TransactionAssembler.Sender {
    private static final int IDS_PER_QUERY = 50_000;

    /** A commit is still in progress for a moment after it is logged, and while it waits for a standby. */
    private static final String ROLLED_BACK = """
            SELECT 1 FROM unnest(?::xid8[]) AS id
            WHERE coalesce(pg_xact_status(id), '') NOT IN ('committed', 'in progress') LIMIT 1""";

    private static final String COMMITTED = """
            SELECT 1 FROM (SELECT ?::xid8 AS id) asked
            WHERE pg_visible_in_snapshot(id, pg_current_snapshot()) AND pg_xact_status(id) = 'committed'""";

    @Override
    public boolean sendsEmptyTransactions() {
        return stream.serverVersion() < 15;
    }

    @Override
    public boolean committed(PrimitiveIterator.OfInt subtransactions) throws SQLException {
        if (!subtransactions.hasNext()) {
            return true;
        }
        try (Connection connection = slot.open()) {
            long present = presentId(connection);
            while (subtransactions.hasNext()) {
                StringJoiner ids = new StringJoiner(",", "{", "}");
                for (int i = 0; i < IDS_PER_QUERY && subtransactions.hasNext(); i++) {
                    ids.add(wholeId(subtransactions.nextInt(), present));
                }
                if (Sql.exists(connection, ROLLED_BACK, ids.toString())) {
                    return false;
                }
                keepAlive();
            }
            return true;
        }
    }

    /** The answer only saves time, so a source without a connection to spare is no reason to fail. */
    @Override
    public boolean hasCommitted(int transaction) {
        try (Connection connection = slot.open()) {
            return Sql.exists(connection, COMMITTED, wholeId(transaction, presentId(connection)));
        } catch (SQLException e) {
            return false;
        }
    }

    @Override
    public void keepAlive() {
        stream.keepAlive();
    }

    private static long presentId(Connection connection) throws SQLException {
        return Long.parseLong(Sql.text(connection, "SELECT pg_snapshot_xmax(pg_current_snapshot())::text"));
    }

    /** The log has only the low half of each id. The whole one is the nearest to the present. */
    private static String wholeId(int lowHalf, long present) {
        int distance = lowHalf - (int) present;
        return Long.toString(present + distance);
    }
}

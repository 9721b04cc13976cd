package io.copysync.release;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.copysync.testing.Database;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.time.Instant;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.postgresql.replication.LogSequenceNumber;

/**
 * Puts a release's live sync back on new servers. The source is built again from the scenario's input, the target is
 * restored, and only what names the old servers is changed: their identity, object ids and log positions.
 */
final class Restoration {
    private static final String CHECKPOINT = "offset/log";
    private static final Pattern BINLOG_OFFSET = Pattern.compile("(?<=binlog\\.\\d{6}:|offset\\\\\":)\\d+");

    private Restoration() {}

    /** Makes a publication as the release did. */
    static void publish(Database source, String name, String... tables) {
        source.execute("CREATE PUBLICATION " + name + " WITH (publish_via_partition_root)");
        source.execute("ALTER PUBLICATION " + name + " ADD TABLE ONLY " + String.join(", ONLY ", tables));
    }

    /** Returns the slot's position. */
    static String createSlot(Database source, String name) {
        return source.value("SELECT lsn FROM pg_create_logical_replication_slot('" + name + "', 'pgoutput')");
    }

    /** Restores a sync that had caught up with the source as it is now. */
    static void caughtUp(Stored stored, SyncPair pair) {
        behind(stored, pair, createSlot(pair.source, stored.name()));
    }

    /** Restores a sync with this checkpoint. Every later position that it had stored becomes the end of the source's log. */
    static void behind(Stored stored, SyncPair pair, String checkpoint) {
        stored.restore(pair.target);
        bind(stored, pair.source, pair.target, checkpoint);
    }

    /** Binds the state in {@code target} to a source that was built as the captured one was. */
    static void bind(Stored stored, Database source, Database target, String checkpoint) {
        stored.rebind(target, binding(stored, source, stored.state(target, CHECKPOINT), checkpoint));
    }

    /** Rewrites a text that was stored at the checkpoint {@code captured}, so that each position keeps its side of it. */
    static UnaryOperator<String> binding(Stored stored, Database source, String captured, String checkpoint) {
        String end = source.value("SELECT pg_current_wal_insert_lsn()");
        String earlier = source.value("SELECT '" + checkpoint + "'::pg_lsn - 1");
        return CatalogIds.binding(stored.text("catalog-ids.txt"), source, lsn -> {
            int order = LogSequenceNumber.valueOf(lsn).compareTo(LogSequenceNumber.valueOf(captured));
            return order > 0 ? end : order == 0 ? checkpoint : earlier;
        });
    }

    /**
     * Restores a MariaDB sync.
     *
     * @param applied the input up to its checkpoint
     * @param later the inputs up to any later position that it had stored
     */
    static void mariaDb(Stored stored, MySqlSync sync, String applied, String... later) {
        assumeTrue(sync.server().isMariaDb(), "The release's state describes a MariaDB catalog.");
        // A checkpoint holds the time at which its binlog file was begun.
        long begun = Instant.now().getEpochSecond();
        sync.source("SET timestamp = " + begun + "; FLUSH BINARY LOGS");
        sync.source("ALTER DATABASE " + sync.name() + " COLLATE utf8mb4_general_ci");
        sync.source(stored.input(applied));
        String[] checkpoint = binlogEnd(sync);
        for (String input : later) {
            sync.source(stored.input(input));
        }
        String[] end = binlogEnd(sync);
        sync.target().execute(stored.text("target.sql").replaceAll("test_\\p{XDigit}{8}", sync.name()));
        String[] captured = stored.state(sync.target(), CHECKPOINT).split("[:@;]", -1);

        stored.rebind(sync.target(), text -> {
            String[] place = text.contains(":" + captured[1]) ? checkpoint : end;
            return BINLOG_OFFSET
                    .matcher(text)
                    .replaceAll(place[1])
                    .replace(captured[0], place[0])
                    .replace("@" + captured[2], "@" + begun)
                    .replaceAll("(?<=;0-1:1-)\\d+", place[2])
                    .replaceAll("(?<=createdAt\\\\\":\\\\\")\\d+", createdAt(sync, text));
        });
    }

    /** When the table was created that a stored value describes; empty for any other value. */
    private static String createdAt(MySqlSync sync, String stored) {
        return sync
                .sourceRows(
                        "SELECT table_name, unix_timestamp(create_time) FROM information_schema.tables WHERE table_schema = DATABASE()")
                .stream()
                .map(row -> row.split("\\|", 2))
                .filter(table -> stored.contains(
                        "\"source\":{\"schema\":\"" + sync.name() + "\",\"name\":\"" + table[0] + "\"}"))
                .map(table -> table[1])
                .findAny()
                .orElse("");
    }

    /** The file, the offset, and the number of the last GTID. */
    private static String[] binlogEnd(MySqlSync sync) {
        String[] status = sync.sourceRows("SHOW MASTER STATUS").get(0).split("\\|", -1);
        String gtid = sync.sourceRows("SELECT substring_index(@@gtid_binlog_pos, '-', -1)")
                .get(0);
        return new String[] {status[0], status[1], gtid};
    }
}

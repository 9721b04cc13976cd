package io.copysync.state;

import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.support.StoredFormat;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Stores, for each table that is more than a mirror, what it keeps and which columns its source has. Replays, jobs and
 * live syncs all store this. Every method works in the caller's transaction.
 */
public final class KeepingStore {
    private static final StoredFormat<Entry> FORMAT = StoredFormat.of(Entry.class, 1);
    private static final String PREFIX = "keeping/";

    /** The names of these components are the stored format. */
    public record Entry(
            TableName table, Keep keep, @Nullable String origin, List<String> columns) {
        public static Entry of(Table table) {
            return new Entry(
                    table.name(), table.keeping().keep(), table.keeping().origin(), table.columnNames());
        }

        /** A source may have a column of that name too, but a rule's columns come last. */
        public boolean hasTimestamps() {
            return columns.indexOf(Keeping.SYNCED_AT) == columns.size() - 1;
        }

        public Entry renamed(TableName name) {
            return new Entry(name, keep, origin, columns);
        }

        public TableShare share() {
            return new TableShare(table, origin);
        }
    }

    private final StateTable state;

    public KeepingStore(StateTable state) {
        this.state = state;
    }

    /** The entries by share. */
    public Map<TableShare, Entry> read(Connection connection) throws SQLException {
        Map<TableShare, Entry> entries = new HashMap<>();
        state.under(connection, PREFIX, FORMAT).values().forEach(entry -> entries.put(entry.share(), entry));
        return entries;
    }

    public void put(Connection connection, Entry entry) throws SQLException {

        state.put(connection, key(entry), FORMAT.write(entry));
    }

    public void remove(Connection connection, Entry entry) throws SQLException {
        state.put(connection, key(entry), null);
    }

    private static String key(Entry entry) {
        return PREFIX + StateTable.key(entry.share());
    }
}

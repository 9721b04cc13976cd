package io.copysync.state;

import static java.util.stream.Collectors.joining;

import io.copysync.SettingsException;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.source.live.LiveSource;
import io.copysync.support.StoredFormat;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads and writes what a live sync stores beside its checkpoint: its source, its tables, and requests to copy them. */
public final class TableStateStore {
    /** In a request for a copy, this stands for every table. */
    public static final String ALL = "*";

    /** The starts of the messages for a failure to read or store the state. */
    public static final String READING = "Cannot read the sync's state in the target";

    public static final String STORING = "Cannot store the sync's state in the target";

    private static final StoredFormat<StoredTableState> FORMAT = StoredFormat.unnumbered(StoredTableState.class);
    private static final String SOURCE = "source";
    private static final String TABLE = "table/";
    private static final String REQUEST = "resync/";

    private final StateSession session;
    private final StateTable state;

    /** Works in the session's transaction. */
    public TableStateStore(StateSession session) {
        this.session = session;
        this.state = session.state();
    }

    public boolean exists() throws SQLException {
        return state.exists(session.connection());
    }

    /** Refuses a name under which no sync has run, and lists those that exist. */
    public void refuseUnknownName() {
        session.run(READING, () -> {
            if (exists()) {
                return;
            }
            String names = state.others(session.connection()).stream()
                    .map(StateTable::syncName)
                    .collect(joining(", "));
            throw new SettingsException("The target has no sync named '" + state.syncName() + "'.\n"
                    + (names.isEmpty()
                            ? "It has no other either. Make the first copy with:  copysync run"
                            : "Its syncs are: " + names + ". Choose one:  --set name=NAME"));
        });
    }

    /** The names of all syncs in the target, whether the role may read their state or not. */
    public List<String> syncNames() throws SQLException {
        return Sql.strings(session.connection(), """
        SELECT c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE n.nspname = ?::name AND c.relkind = 'r' AND strpos(c.relname, '$') = 0
          AND ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 ORDER BY attnum) = '{key,value}'
        ORDER BY 1""", state.schema());
    }

    /** Whether no copy is asked for, under way, or yet to join the stream. */
    public boolean isSettled() throws SQLException {
        return requests().isEmpty()
                && tables().values().stream()
                        .noneMatch(table -> table.isCopying() || table.phase() instanceof TablePhase.Copied);
    }

    /** The {@link LiveSource#identity} of the source in which this sync owns what bears its name. */
    public Optional<String> source() throws SQLException {
        return state.get(session.connection(), SOURCE);
    }

    public Optional<String> checkpoint() throws SQLException {
        return state.get(session.connection(), Checkpoints.OFFSET + LiveSource.STREAM);
    }

    /** The sync's tables, by their names in the target. */
    public Map<TableShare, TableState> tables() throws SQLException {
        return read(session.connection(), state);
    }

    /** The tables of any sync in the target, by target name. */
    public static Map<TableShare, TableState> read(Connection connection, StateTable state) throws SQLException {
        Map<TableShare, TableState> tables = new LinkedHashMap<>();
        Collection<StoredTableState> all = state.tableStates()
                .parse(state.under(connection, TABLE), (key, text) -> FORMAT.read(text, state.place(TABLE + key)));
        Set<TableShare> known = all.stream().anyMatch(StoredTableState::mayHideOrigin)
                ? new KeepingStore(state).read(connection).keySet()
                : Set.of();
        for (StoredTableState stored : all) {
            TableState table = stored.restore(known);
            tables.put(table.target(), table);
        }
        return tables;
    }

    /** The tables that were asked to be copied again: each {@link #ALL} or a {@link StateTable#key}. */
    public Set<String> requests() throws SQLException {
        return state.under(session.connection(), REQUEST).keySet();
    }

    /** An SQL condition, for any search path, that there are {@link #requests}. */
    public static String hasRequests(StateTable state) {
        return "EXISTS (SELECT 1 FROM %s WHERE pg_catalog.strpos(key, %s) OPERATOR(pg_catalog.=) 1)"
                .formatted(state.table(), Sql.literal(REQUEST));
    }

    public void request(String table, boolean wanted) throws SQLException {
        state.put(session.connection(), REQUEST + table, wanted ? "" : null);
    }

    public void source(@Nullable String identity) throws SQLException {
        state.put(session.connection(), SOURCE, identity);
    }

    /** Forgets the checkpoint and the source's notes. */
    public void forgetLog() throws SQLException {

        state.put(session.connection(), Checkpoints.OFFSET + LiveSource.STREAM, null);
        for (String note : state.under(session.connection(), Checkpoints.NOTE).keySet()) {
            if (!note.startsWith(Checkpoints.RULES)) {
                state.put(session.connection(), Checkpoints.NOTE + note, null);
            }
        }
    }

    public void put(TableState table) throws SQLException {
        state.put(session.connection(), key(table.target()), FORMAT.write(StoredTableState.of(table)));
    }

    public void putAll(Collection<TableState> tables) throws SQLException {
        Map<String, String> rows = new LinkedHashMap<>();
        tables.forEach(table -> rows.put(key(table.target()), FORMAT.write(StoredTableState.of(table))));
        state.putAll(session.connection(), rows);
    }

    /** Keeps others from storing this table's state until the transaction ends. */
    public void lock(TableShare table) throws SQLException {
        Sql.update(session.connection(), "UPDATE " + state.table() + " SET value = value WHERE key = ?", key(table));
    }

    public void remove(TableShare table) throws SQLException {
        state.put(session.connection(), key(table), null);
        new Gaps(session).forget(table);
    }

    private static String key(TableShare table) {
        return TABLE + StateTable.key(table);
    }
}

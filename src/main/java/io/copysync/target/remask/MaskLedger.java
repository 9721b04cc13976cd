package io.copysync.target.remask;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.shape.mask.HeldMasks;
import io.copysync.shape.mask.Mask;
import io.copysync.state.StateTable;
import io.copysync.support.StoredFormat;
import io.copysync.target.TargetSession;
import io.copysync.upgrade.ReleasedMasks;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Stores which masks the values in each share of a target table have. A share that never had a mask has no entry. Every
 * method works in the session's transaction.
 */
public final class MaskLedger {
    private static final StoredFormat<Entry> FORMAT = StoredFormat.of(Entry.class, 1);
    private static final String PREFIX = "masks/";

    /** The names of these components are the stored format. */
    record Entry(TableShare share, Map<String, HeldMasks> columns) {}

    private final TargetSession session;
    private final StateTable state;
    private @Nullable Map<TableShare, Map<String, HeldMasks>> byShare;
    private ReleasedMasks released = ReleasedMasks.NONE;

    MaskLedger(TargetSession session, StateTable state) {
        this.session = session;
        this.state = state;
    }

    /** The columns of a table whose current rows await the values that a changed mask gives them. */
    public static Set<String> staleColumns(TargetSession session, Table table) throws SQLException {
        Map<String, HeldMasks> columns = new HashMap<>(stored(session, session.state(), table.share()));
        columns.values().removeIf(held -> !held.stale());
        return columns.keySet();
    }

    /**
     * Belongs in the transaction that ends a copy of a table.
     *
     * @param replacedAll whether the table's share now holds nothing but the copy's rows
     * @return the columns whose new mask was left to this copy
     */
    public static List<String> copied(TargetSession session, Table table, boolean replacedAll) throws SQLException {
        TableShare share = table.share();
        Map<String, HeldMasks> before = stored(session, session.state(), share);
        Map<String, HeldMasks> after = new TreeMap<>(before);
        for (Column column : table.columns()) {
            after.computeIfPresent(
                    column.name(),
                    (name, held) -> replacedAll ? HeldMasks.only(Mask.labelOf(column)) : held.refreshed());
        }
        if (!after.equals(before)) {
            new MaskLedger(session, session.state()).write(share, after);
        }
        return before.keySet().stream()
                .filter(column -> !requireNonNull(before.get(column)).complete()
                        && requireNonNull(after.get(column)).complete())
                .toList();
    }

    /** The masks that the values of one column have, also where a mask has reached them after their source had gone. */
    public static HeldMasks held(
            TargetSession session, TableShare share, String column, TableName source, String sourceColumn)
            throws SQLException {
        return new MaskLedger(session, session.state()).of(share, column, source, sourceColumn);
    }

    /** Belongs in the transaction that removes all of a share's rows. */
    public static void remove(TargetSession session, TableShare share) throws SQLException {
        new MaskLedger(session, session.state()).write(share, Map.of());
    }

    /** Reads one share's entry as it is now, whatever has been read before. */
    static Map<String, HeldMasks> stored(TargetSession session, StateTable state, TableShare share)
            throws SQLException {
        return state.get(session.connection(), key(share), FORMAT)
                .map(Entry::columns)
                .orElse(Map.of());
    }

    Map<String, HeldMasks> of(TableShare share) throws SQLException {
        return all().getOrDefault(share, Map.of());
    }

    HeldMasks of(TableShare share, String column, TableName source, String sourceColumn) throws SQLException {
        HeldMasks held = of(share).get(column);
        return held != null ? held : released.ofLogged(source, sourceColumn);
    }

    void put(TableShare share, Map<String, HeldMasks> columns) throws SQLException {
        all().put(share, columns);
        write(share, columns);
    }

    /** Makes the next call read the stored entries again. */
    void forget() {
        byShare = null;
    }

    private void write(TableShare share, Map<String, HeldMasks> columns) throws SQLException {
        state.put(
                session.connection(),
                key(share),
                columns.isEmpty() ? null : FORMAT.write(new Entry(share, new TreeMap<>(columns))));
    }

    private Map<TableShare, Map<String, HeldMasks>> all() throws SQLException {
        if (byShare == null) {
            Map<TableShare, Map<String, HeldMasks>> read = new HashMap<>();
            if (session.has(state)) {
                released = ReleasedMasks.read(session.connection(), state);
                read.putAll(released.byShare());
                state.under(session.connection(), PREFIX, FORMAT)
                        .values()
                        .forEach(entry -> read.put(entry.share(), entry.columns()));
            }
            byShare = read;
        }
        return byShare;
    }

    private static String key(TableShare share) {
        return PREFIX + StateTable.key(share);
    }
}

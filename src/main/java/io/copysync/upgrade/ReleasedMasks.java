package io.copysync.upgrade;

import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.shape.mask.HeldMasks;
import io.copysync.shape.mask.Mask;
import io.copysync.state.Checkpoints;
import io.copysync.state.KeepingStore;
import io.copysync.state.StateTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The masks that stored values have after release 0.2.0, which stored only each column's last mask.
 *
 * @param byShare the masked columns of a live sync's tables
 * @param notes the type or mask of each column of a log or job, by its quoted name in the source
 */
public record ReleasedMasks(Map<TableShare, Map<String, HeldMasks>> byShare, Map<String, String> notes) {
    public static final ReleasedMasks NONE = new ReleasedMasks(Map.of(), Map.of());

    public static ReleasedMasks read(Connection connection, StateTable state) throws SQLException {
        Set<TableShare> moreThanMirrors =
                new KeepingStore(state).read(connection).keySet();
        Map<TableShare, Map<String, HeldMasks>> byShare = new HashMap<>();
        TableStateStore.read(connection, state).forEach((share, table) -> {
            boolean copied =
                    table.flows() && table.ownRows() == TableState.OwnRows.REMOVE && !moreThanMirrors.contains(share);
            Map<String, HeldMasks> columns = new HashMap<>();
            table.columns()
                    .applied()
                    .conversions()
                    .forEach((column, label) -> columns.put(column, held(label, copied)));
            columns.values().removeIf(HeldMasks.NONE::equals);
            byShare.put(share, columns);
        });
        return new ReleasedMasks(byShare, state.under(connection, Checkpoints.NOTE + "column-type/"));
    }

    /** The masks of a column that a log or job has written. */
    public HeldMasks ofLogged(TableName source, String column) {
        return held(notes.get(Sql.quote(source) + "." + Sql.quote(column)), false);
    }

    /** That release masked older values only by copying them again, so others may still be clear. */
    private static HeldMasks held(@Nullable String label, boolean allCopied) {
        return label != null && Mask.isLabel(label)
                ? new HeldMasks(label, Set.of(label), allCopied, false)
                : HeldMasks.NONE;
    }
}

package io.copysync.target.tables;

import static java.util.stream.Collectors.toSet;

import io.copysync.event.TableName;
import io.copysync.origin.Tenancy;
import io.copysync.state.KeepingStore;
import io.copysync.state.StateTable;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.TypedColumn;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Plans how the target's types follow the source's, so that only values which a copy restores are discarded. */
public final class TypeAlterations {
    private TypeAlterations() {}

    /** Every synced table that uses one of the types must be copied afterwards. */
    public static List<String> plan(TargetSession session, UserTypes types) throws SQLException {
        Set<String> copied = new HashSet<>();
        for (String type : types.losingValues()) {
            if (allAreMirrored(session, TypedColumn.using(session.connection(), type))) {
                copied.add(type);
            }
        }
        return types.alterations(copied);
    }

    /** No copy restores kept rows, other origins, what a replay or job has written, or the target's own columns. */
    private static boolean allAreMirrored(TargetSession session, List<TypedColumn> columns) throws SQLException {
        List<StateTable> syncs = new ArrayList<>(session.state().others(session.connection()));
        syncs.add(session.state());
        Set<TypedColumn> mirrored = new HashSet<>();
        for (StateTable sync : syncs) {
            if (TableStateStore.read(session.connection(), sync).isEmpty()) {
                continue;
            }
            Set<TableName> keeping = keepingTables(session, sync);
            Footprints footprints = new Footprints(session, sync);
            for (TypedColumn column : columns) {
                footprints
                        .over(session.table(column.table()).orElseThrow(), column.name())
                        .filter(footprint -> !keeping.contains(footprint.table()) && !keeping.contains(column.table()))
                        .ifPresent(footprint -> mirrored.add(column));
            }
        }
        return mirrored.containsAll(columns);
    }

    private static Set<TableName> keepingTables(TargetSession session, StateTable sync) throws SQLException {
        return new KeepingStore(sync)
                .read(session.connection()).values().stream()
                        .filter(entry -> entry.keep().keepsPast()
                                || !Tenancy.of(entry.share()).ownsTable())
                        .map(KeepingStore.Entry::table)
                        .collect(toSet());
    }
}

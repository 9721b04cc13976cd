package io.copysync.target.tables;

import io.copysync.origin.Tenancy;
import io.copysync.state.KeepingStore;
import io.copysync.state.StateTable;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Plans how the target's types follow the source's, so that only values which a copy restores are discarded. */
public final class TypeAlterations {
    private TypeAlterations() {}

    /** Every synced table that uses one of the types must be copied afterwards. */
    public static List<String> plan(TargetSession session, UserTypes types) throws SQLException {
        return types.alterations(true).isEmpty() ? List.of() : types.alterations(allRowsAreCopied(session));
    }

    /** Any table of any sync may use a type, and no copy restores kept rows or those of other origins. */
    private static boolean allRowsAreCopied(TargetSession session) throws SQLException {
        List<StateTable> syncs = new ArrayList<>(session.state().others(session.connection()));
        syncs.add(session.state());
        for (StateTable sync : syncs) {
            if (new KeepingStore(sync)
                    .read(session.connection()).values().stream()
                            .anyMatch(entry -> entry.keep().keepsPast()
                                    || !Tenancy.of(entry.share()).ownsTable())) {
                return false;
            }
        }
        return true;
    }
}

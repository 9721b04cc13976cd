package io.copysync.target.load;

import io.copysync.event.Table;
import io.copysync.merge.ApplyMode;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.apply.CurrentRows;
import io.copysync.target.remask.MaskLedger;
import io.copysync.target.remask.PlannerSamples;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;

/** Brings what the sync stores about a table's rows up to date with a copy, however that was loaded. */
public final class FinishedCopy {
    private FinishedCopy() {}

    /** Belongs in the copy's last transaction. Takes whether rows that the source lacks are current still. */
    public static void record(TargetSession session, Table table, boolean keptOwnRows) throws SQLException {
        boolean keepsPast = table.keeping().keep().keepsPast();
        PlannerSamples.renewMasked(
                session, table.name(), MaskLedger.copied(session, table, !keepsPast && !keptOwnRows));
        if (keepsPast) {
            new CurrentRows(session, new TargetTables(session), ApplyMode.UPSERT).removeRevivedLetters(table);
        }
    }
}

package io.copysync.target;

import io.copysync.config.ValueKeys;
import io.copysync.event.Table;
import io.copysync.origin.Tenancy;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.dialect.Retyping;
import io.copysync.target.schema.Evolution;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Plans an {@link Evolution} with a session's settings, in the forms that its engine takes. */
public final class Alterations {
    private Alterations() {}

    /** See {@link Evolution#plan}. */
    public static List<String> plan(TargetSession session, Table wanted, TargetTable found, Collection<String> loosened)
            throws SQLException {
        boolean rounds = session.settings().get(ValueKeys.ROUNDING) == ValueKeys.Rounding.ROUND;
        Map<String, Retyping> retypings = new HashMap<>();
        for (String column : Evolution.retypedColumns(wanted, found, rounds)) {
            retypings.put(column, session.catalog().retyping(found.name(), column));
        }
        boolean rewriteLosesRows = session.dialect().has(Dialect.Trait.UNLOCKED_REWRITES)
                && (!Tenancy.of(wanted).ownsTable() || session.sharesName());
        return Evolution.plan(wanted, found, loosened, new Evolution.Limits(rounds, rewriteLosesRows, retypings));
    }
}

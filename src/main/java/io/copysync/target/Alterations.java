package io.copysync.target;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.config.ValueKeys;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeWidths;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.dialect.Retyping;
import io.copysync.target.schema.Evolution;
import io.copysync.target.schema.KeptValues;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;

/** Plans an {@link Evolution} with a session's settings, in the forms that its engine takes. */
public final class Alterations {
    private Alterations() {}

    /** See {@link Evolution#plan}. */
    public static List<String> plan(TargetSession session, Table wanted, TargetTable found, Collection<String> loosened)
            throws SQLException {
        return Evolution.plan(
                wanted,
                found,
                loosened,
                session.settings().get(ValueKeys.ROUNDING) == ValueKeys.Rounding.ROUND,
                column -> {
                    Retyping retyping = session.withoutSearchPath(
                            () -> session.dialect().retyping(session.connection(), found.name(), column));
                    if (retyping instanceof Retyping.Possible) {
                        refuseRewriteAmidWriters(session, wanted, found, column);
                    }
                    return retyping;
                });
    }

    /** Where a rewrite keeps no writer out, the new table would lack what they commit meanwhile. */
    private static void refuseRewriteAmidWriters(
            TargetSession session, Table wanted, TargetTable found, String column) {
        if (!session.dialect().has(Dialect.Trait.UNLOCKED_REWRITES)
                || (wanted.keeping().origin() == null && !session.sharesName())) {
            return;
        }
        Column next = wanted.columns().get(wanted.columnNames().indexOf(column));
        String before = requireNonNull(found.attributes().get(column)).baseType();
        if (before.startsWith("character varying") && next.createdType().matches("character varying[(\\d)]*|text")) {
            return;
        }
        String type = KeptValues.areIn(wanted) && !TypeWidths.holds(next.createdType(), before)
                ? KeptValues.commonType(before, next.createdType())
                : next.declaredType();
        throw new NeedsAttentionException(
                ("%s.%s must become %s. This engine rewrites the table for that, and would lose the rows that other"
                                + " writers commit meanwhile.\nStop all that write the table, then run on the target:  ALTER TABLE %s"
                                + " ALTER COLUMN %s TYPE %3$s;")
                        .formatted(found.name(), column, type, Sql.quote(found.name()), Sql.quote(column)));
    }
}

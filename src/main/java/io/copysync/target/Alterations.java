package io.copysync.target;

import io.copysync.NeedsAttentionException;
import io.copysync.config.ValueKeys;
import io.copysync.event.Table;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.dialect.Retyping;
import io.copysync.target.schema.DependentViews;
import io.copysync.target.schema.Evolution;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Plans and runs an {@link Evolution} with a session's settings, in the forms that its engine takes. */
public final class Alterations {
    private static final Logger LOG = LoggerFactory.getLogger(Alterations.class);

    private Alterations() {}

    /** See {@link Evolution#plan}. */
    public static List<String> plan(TargetSession session, Table wanted, TargetTable found, Collection<String> loosened)
            throws SQLException {
        boolean rounds = rounds(session);
        Map<String, Retyping> retypings = new HashMap<>();
        for (String column : Evolution.retypedColumns(wanted, found, rounds)) {
            retypings.put(column, session.catalog().retyping(found.name(), column));
        }
        boolean rewriteLosesRows = session.dialect().has(Dialect.Trait.UNLOCKED_REWRITES)
                && (!Tenancy.of(wanted).ownsTable() || session.sharesName());
        return Evolution.plan(wanted, found, loosened, new Evolution.Limits(rounds, rewriteLosesRows, retypings));
    }

    /** Alters a table. The views that keep a column's type from being changed are dropped for that, and made again. */
    public static void run(TargetSession session, Table wanted, TargetTable found, Collection<String> loosened)
            throws SQLException {
        run(
                session,
                found,
                Evolution.retypedColumns(wanted, found, rounds(session)),
                plan(session, wanted, found, loosened));
    }

    /** Does the same with statements that are given, and that change the types of these columns. */
    public static void run(TargetSession session, TargetTable found, List<String> retyped, List<String> statements)
            throws SQLException {
        DependentViews views = DependentViews.read(session.connection(), found, retyped);
        if (views.names().isEmpty()) {
            session.schema().run(statements);
            return;
        }
        Optional<String> obstacle = views.obstacle(session.dialect());
        if (obstacle.isEmpty()) {
            obstacle = session.transaction()
                    .attempt(() -> runAround(session, views, statements), e -> !SqlErrors.isKnownToPass(e))
                    .map(SqlErrors::describe);
        }
        if (obstacle.isPresent()) {
            throw new NeedsAttentionException(
                    ("A column of %s must change its type in the target, for which %s must be dropped and created again."
                                    + " copysync cannot do that: %s"
                                    + "\nAdapt this where needed, and run it as a role that owns them all."
                                    + "\nRun on the target:  %s")
                            .formatted(
                                    found.name(),
                                    String.join(", ", views.names()),
                                    obstacle.get(),
                                    views.script(statements)));
        }
        LOG.info("In the target: created again, with their owners and grants: {}", String.join(", ", views.names()));
    }

    /** A reader locks a view before its table, so the same order here cannot deadlock with one. */
    private static void runAround(TargetSession session, DependentViews views, List<String> statements)
            throws SQLException {
        session.execute(String.join("; ", views.drops()));
        session.schema().run(statements);
        for (DependentViews.Statement statement : views.creations()) {
            session.runUsersDdl(statement.evaluated(), () -> session.execute(statement.sql()));
        }
    }

    private static boolean rounds(TargetSession session) {
        return session.settings().get(ValueKeys.ROUNDING) == ValueKeys.Rounding.ROUND;
    }
}

package io.copysync.migrate;

import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.SchemaDiff.Verb;
import io.copysync.migrate.postgres.Inventory;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Builds a source's whole schema in the target, without rows and in a transaction that is rolled back. So the target itself
 * tells what it will refuse, whatever its provider allows. No table or view that it has already is altered.
 */
final class FirstBuildTrial {
    /** A server has only so many locks, and other sessions need their share. */
    private static final String HAS_LOCKS_LEFT = """
            SELECT 1 FROM pg_locks
            HAVING count(*) < current_setting('max_locks_per_transaction')::int * current_setting('max_connections')::int * 0.75""";

    private static final int STEPS_PER_LOOK = 50;
    private static final Pattern RELATION = Pattern.compile("(foreign table|table|(materialized )?view|sequence) .*");

    /** What the target has said against an object. */
    record Refusal(SchemaObject object, SQLException cause) {}

    private final TargetSession session;
    private final WantedObjects wanted;
    private final Set<String> built = new HashSet<>();
    private final Map<String, Refusal> refusals = new LinkedHashMap<>();
    private boolean complete = true;

    FirstBuildTrial(TargetSession session, WantedObjects wanted) {
        this.session = session;
        this.wanted = wanted;
    }

    /** Returns the refusals in the order of the dump. No transaction may be open. */
    List<Refusal> run() {
        try {
            SchemaDiff diff = wanted.compare();
            Inventory before = diff.target();
            session.execute(StepRunner.SETTINGS + "; SET LOCAL lock_timeout = 2000");
            // A table brings its columns and checks along, so those are compared only once it is there.
            take(diff, step -> step.kind().compareTo(Kind.PARTITION) <= 0 && isNew(step, before));
            for (int known = -1; known < built.size() && (known < 0 || !refusals.isEmpty()); ) {
                known = built.size();
                refusals.clear();
                take(wanted.compare(), step -> isNew(step, before));
            }
            return List.copyOf(refusals.values());
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot try the source's schema in the target", e);
        } finally {
            session.rollback();
        }
    }

    /** False if some tables' objects were passed over, for want of locks. */
    boolean wasComplete() {
        return complete;
    }

    private void take(SchemaDiff diff, Predicate<Step> chosen) throws SQLException {
        StepRunner runner = new StepRunner(session, diff);
        for (Step step : diff.steps()) {
            if (built.contains(step.id())
                    || !chosen.test(step)
                    || (!complete && step.object().table() != null)) {
                continue;
            }
            Optional<SQLException> refusal = session.transaction()
                    .attempt(() -> runner.execute(step.object().create()), e -> !SqlErrors.isKnownToPass(e));
            if (refusal.isPresent()) {
                refusals.put(step.id(), new Refusal(step.object(), refusal.get()));
            } else if (built.add(step.id()) && built.size() % STEPS_PER_LOOK == 0) {
                complete &= Sql.exists(session.connection(), HAS_LOCKS_LEFT);
            }
        }
    }

    private static boolean isNew(Step step, Inventory before) {
        SchemaObject object = step.object();
        String parent = Objects.toString(object.parent(), "");
        return (step.verb() == Verb.CREATE || (step.verb() == Verb.CHANGE && step.kind() == Kind.PROPERTY))
                && !(object.table() != null && before.has(SchemaObject.tableId(object.table())))
                && !(RELATION.matcher(parent).matches() && before.has(parent));
    }
}

package io.copysync.migrate;

import static java.util.stream.Collectors.toSet;

import io.copysync.event.TableName;
import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** Takes the steps that are left in the session's open transaction, which the caller rolls back. */
public final class SchemaRehearsal {
    private final TargetSession session;
    private final WantedObjects wanted;
    private final List<String> drift;
    private final Set<String> touched = new HashSet<>();
    private final Set<TableName> repartitioned = new HashSet<>();
    private final Map<String, String> refused = new LinkedHashMap<>();
    private final Set<String> untried = new LinkedHashSet<>();

    public SchemaRehearsal(TargetSession session, WantedObjects wanted) throws SQLException {
        this.session = session;
        this.wanted = wanted;
        this.drift = new ObjectLedger(session)
                .summary()
                .map(ObjectLedger.Summary::drift)
                .orElse(List.of());
    }

    /** Takes the steps of these kinds, again and again while that helps. */
    public void take(Predicate<Kind> kinds) throws SQLException {
        List<String> before = List.of();
        for (int passes = 0; passes < SchemaFollower.MOST_PASSES; passes++) {
            SchemaDiff diff = wanted.compare();
            List<Step> steps = diff.steps().stream()
                    .filter(step -> kinds.test(step.kind()))
                    .sorted(Comparator.comparingInt(StepScheduler::round))
                    .toList();
            List<String> now = steps.stream().map(Step::toString).toList();
            refused.keySet().retainAll(diff.steps().stream().map(Step::id).collect(toSet()));
            untried.retainAll(diff.steps().stream().map(Step::id).collect(toSet()));
            if (steps.isEmpty() || now.equals(before)) {
                return;
            }
            before = now;
            steps.stream()
                    .filter(step -> step.kind() == Kind.PARTITION)
                    .forEach(step -> repartitioned.add(step.object().table()));
            steps.forEach(step -> take(step, diff));
        }
    }

    /** Each step that the target has refused, with the reason. */
    public List<String> refusals() {
        return List.copyOf(refused.values());
    }

    /** The ids of the objects that only a sync which has caught up can tell about. */
    public Set<String> untried() {
        return untried;
    }

    /** Whether a step concerns this object, or a part of it. */
    public boolean touches(String id) {
        return touched.contains(id);
    }

    private void take(Step step, SchemaDiff diff) {
        touched.add(step.id());
        touched.add(Objects.requireNonNullElse(step.object().parent(), step.id()));
        refused.remove(step.id());
        if (step.object().table() != null
                && repartitioned.contains(step.object().table())) {
            untried.add(step.id());
            return;
        }
        StepRunner.rehearsing(session, diff).run(step).ifPresent(refusal -> {
            // The rows may be older than the object, and a running sync's temporary tables may use a type.
            boolean unseen = drift.stream().noneMatch(known -> known.startsWith(step.toString()));
            if ((unseen && SqlErrors.blamesData(refusal))
                    || SqlErrors.describe(refusal).contains("pg_temp_")) {
                untried.add(step.id());
            } else {
                refused.put(step.id(), step + ": " + SqlErrors.describe(refusal));
            }
        });
    }
}

package io.copysync.migrate;

import static java.util.stream.Collectors.joining;

import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.TablePlan;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.ColumnConflict;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Removes what the sync itself has built in the target, where that keeps the source's rows out. Each method returns whether it did. */
final class BuiltObstacles {
    private static final Logger LOG = LoggerFactory.getLogger(BuiltObstacles.class);
    private static final String DOING = "Cannot read what the sync has made in the target";

    private final TargetSession session;
    private final Supplier<SchemaDiff> compare;

    BuiltObstacles(TargetSession session, Supplier<SchemaDiff> compare) {
        this.session = session;
        this.compare = compare;
    }

    /** Drops what a cutover that did not end has built, since it would act on synced rows. */
    boolean undoCutover(SchemaDiff diff, StepReadiness readiness) {
        boolean any = false;
        for (ObjectLedger.Entry entry : diff.ledger().values()) {
            if (readiness.disturbsSync(entry.kind())
                    && !entry.adopted()
                    && diff.target().has(entry.id())) {
                new StepRunner(session, diff)
                        .run(SchemaDiff.dropOf(entry))
                        // A publication takes its memberships with it.
                        .filter(refusal -> !Set.of("42704", "42P01").contains(SqlErrors.state(refusal)))
                        .ifPresent(refusal -> {
                            throw SqlErrors.explain(
                                    "Cannot drop the " + entry.id() + ", which would act on synced rows", refusal);
                        });
                any = true;
            }
        }
        return any;
    }

    /**
     * Drops the columns that are out of the source's order. The sync must then add and copy them. A table loses all of them or
     * none, since the rest would be out of order again.
     */
    boolean dropMisplacedColumns(List<TablePlan> plans) {
        boolean any = false;
        for (Map.Entry<TableName, List<String>> misplaced : session.call(
                        DOING, () -> new MadeColumns(session).misplaced(plans))
                .entrySet()) {
            TableName table = misplaced.getKey();
            SchemaDiff diff = compare.get();
            List<SchemaObject> columns = misplaced.getValue().stream()
                    .flatMap(name -> diff.target().find(SchemaObject.columnId(table, name)).stream())
                    .toList();
            String drops = misplaced.getValue().stream()
                    .map(name -> "DROP COLUMN " + Sql.quote(name))
                    .collect(joining(", ", "ALTER TABLE " + Sql.quote(table) + " ", ""));
            any |= !columns.isEmpty()
                    && new StepRunner(session, diff)
                            .alterColumns(columns, drops)
                            .isEmpty();
        }
        return any;
    }

    /**
     * Drops the constraint that has rejected a row. The source may have dropped it, or have done without it for a while. It
     * is built again after the stream has caught up.
     */
    boolean dropRejecting(Throwable rejection) {
        SchemaDiff diff = compare.get();
        for (String id : RejectingObjects.of(rejection)) {
            ObjectLedger.Entry entry = diff.ledger().get(id);
            if (entry != null
                    && entry.kind() != Kind.KEY
                    && StepReadiness.SCAN.contains(entry.kind())
                    && diff.target().has(id)
                    && new StepRunner(session, diff)
                            .dropForNow(SchemaDiff.dropOf(entry), () -> {})
                            .isEmpty()) {
                LOG.info("Dropped the {} until the stream has caught up, since it rejects a row of the source", id);
                return true;
            }
        }
        return false;
    }

    /**
     * Drops the indexes that the source has changed, since their old form may not take a new type or value. They are not dropped
     * without need, because a mere rename of a column looks like such a change until the sync has repeated it.
     */
    boolean dropOutdatedIndexes() {
        SchemaDiff diff = compare.get();
        boolean any = false;
        for (SchemaDiff.Step step : diff.steps()) {
            if (step.kind() == Kind.INDEX
                    && step.followsSource()
                    && new StepRunner(session, diff).dropForNow(step, () -> {}).isEmpty()) {
                LOG.info("Dropped the {} until the stream has caught up, since the source has changed it", step.id());
                any = true;
            }
        }
        return any;
    }

    /** Runs the fix that a person would else be given, if the sync has made all columns that it touches. */
    boolean resolve(ColumnConflict.Fix fix) {
        SchemaDiff diff = compare.get();
        List<SchemaObject> columns = fix.columns().stream()
                .flatMap(number -> diff.target().column(fix.table(), number).stream())
                .toList();
        if (columns.size() < fix.columns().size()
                || !session.call(DOING, () -> new MadeColumns(session).areMade(columns))) {
            return false;
        }
        for (String script : fix.scripts()) {
            Optional<SQLException> refusal = new StepRunner(session, diff).alterColumns(columns, script);
            if (refusal.isEmpty()) {
                LOG.info("In the target: {}", script);
                return true;
            }
            LOG.debug("The target refuses {}", script, refusal.get());
        }
        return false;
    }
}

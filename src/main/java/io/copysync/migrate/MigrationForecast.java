package io.copysync.migrate;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.migrate.postgres.PostgresSchema;
import io.copysync.migrate.postgres.RightsCheck;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.wiring.Engines;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Finds, for {@code check}, what {@code run} and {@code cutover} would meet only later when they move a whole PostgreSQL
 * database. It leaves both servers as they were.
 */
public final class MigrationForecast {
    private static final String EXTENSION = "extension ";
    private static final String DENIED = "42501";

    private static final String NOT_OWNED = """
            SELECT quote_ident(rolname), rolsuper, 'table ' || nspname || '.' || relname, c.oid::regclass::text
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace JOIN pg_roles r ON r.oid = relowner
            WHERE relkind IN ('r', 'p') AND c.oid >= 16384 AND NOT pg_has_role(relowner, 'USAGE') ORDER BY 3""";

    private final TargetSession session;
    private final Settings settings;
    private final ShapeRules rules;
    private final Consumer<Finding> found;
    private boolean lacksRoles;

    public MigrationForecast(TargetSession session, ShapeRules rules, Consumer<Finding> found) {
        this.session = session;
        this.settings = session.settings();
        this.rules = rules;
        this.found = found;
    }

    /** Tries the schema only before the first run. Afterwards {@code status} and a dry run tell what is refused. */
    public void check(List<TablePlan> plans, boolean firstRun) {
        boolean dump = settings.get(MigrationKeys.OBJECTS) == MigrationKeys.TargetObjects.ALL
                && settings.get(Keys.SOURCE_URL).isPostgres();
        List<Finding> refusals = MigrationCheck.check(session, rules);
        refusals.forEach(found);
        if (!dump) {
            try (WantedObjects wanted = new WantedObjects(session, rules, found)) {
                wanted.refresh(plans);
            }
            return;
        }
        try (PostgresSchema source = PostgresSchema.open(settings, rules)) {
            if (source.checkTools().isEmpty()) {
                lacksRoles = refusals.stream().anyMatch(Finding::blocking);
                checkDump(source, plans, firstRun);
                MigrationCheck.forCutover(session).forEach(found);
            }
        }
    }

    private void checkDump(PostgresSchema source, List<TablePlan> plans, boolean firstRun) {
        boolean owners = settings.get(MigrationKeys.OWNERS);
        List<Finding> unreadable = rights(source, RightsCheck::toRead);
        unreadable.forEach(found);
        if (!unreadable.isEmpty()) {
            found.accept(Finding.problem(
                    "The rest of what the target needs shows only once the source's role may read everything.",
                    "Mend the source first, and run check again."));
            return;
        }
        try (WantedObjects wanted = new WantedObjects(session, rules, found)) {
            wanted.refresh(plans);
            if (owners) {
                List<Finding> problems = rights(source, check -> check.toHandOver(wanted.objects()));
                lacksRoles |= !problems.isEmpty();
                problems.forEach(found);
                rights(source, RightsCheck::memberships).forEach(found);
                rights(source, check -> check.toGrantOnExtensions(wanted.objects()))
                        .forEach(found);
            }
            checkReadyTables(wanted.objects());
            if (firstRun && !(owners && lacksRoles)) {
                tryOut(source, session, wanted);
            }
        }
        if (firstRun && owners && lacksRoles) {
            // Every owner's objects would be refused, and hide what else is wrong.
            try (Target target =
                            Target.open(settings.with(MigrationKeys.OWNERS.key(), "false"), Engines.newResources());
                    TargetSession ownerless = target.session();
                    WantedObjects wanted = new WantedObjects(ownerless, rules, warning -> {})) {
                wanted.refresh(plans);
                tryOut(source, ownerless, wanted);
            }
        }
        rights(source, check -> check.toCarryExtensionData(rules::wouldInclude)).forEach(found);
    }

    /** Only its owner may give a table its indexes and constraints. */
    private void checkReadyTables(List<SchemaObject> objects) {
        Set<String> ids = objects.stream().map(SchemaObject::id).collect(toSet());
        session.run("Cannot check the target", () -> {
            String me = session.catalog().role();
            Sql.list(
                            session.connection(),
                            NOT_OWNED,
                            row -> Map.entry(
                                    row.getString(3),
                                    row.getBoolean(2)
                                            ? "Have the provider run on the target:  ALTER TABLE %s OWNER TO %s;"
                                                    .formatted(row.getString(4), me)
                                            : "Run on the target:  GRANT %s TO %s;".formatted(row.getString(1), me)))
                    .stream()
                    .filter(table -> ids.contains(table.getKey()))
                    .forEach(table -> found.accept(Finding.problem(
                            "The target's role does not own the " + table.getKey()
                                    + ", so it cannot build its objects.",
                            table.getValue())));
        });
    }

    private void tryOut(PostgresSchema source, TargetSession target, WantedObjects wanted) {
        FirstBuildTrial trial = new FirstBuildTrial(target, wanted);
        List<FirstBuildTrial.Refusal> refusals = new ArrayList<>();
        boolean lacksMore = lacksRoles;
        for (FirstBuildTrial.Refusal refusal : trial.run()) {
            String id = refusal.object().id();
            if (id.startsWith(EXTENSION) && isDenied(refusal)) {
                lacksMore = true;
                String name = id.substring(EXTENSION.length());
                String schema = requireNonNull(refusal.object().definition());
                found.accept(Finding.problem(
                        "The target's role may not create the extension " + name + ".",
                        rights(source, check -> check.toInstall(name, schema))
                                + "\nor leave it out:  --set 'target.skip-objects=" + id + "'"));
            } else {
                refusals.add(refusal);
            }
        }
        if (lacksMore || !trial.wasComplete()) {
            // The others may only be in want of what is missing.
            refusals.removeIf(refusal -> !isDenied(refusal));
        }
        if (!refusals.isEmpty()) {
            found.accept(explain(refusals));
        }
        if (!trial.wasComplete()) {
            found.accept(Finding.warning(
                    "The target has too few locks for trying all of the source's schema at once, so a part was not tried.",
                    "copysync status names whatever the target refuses once the sync runs."));
        }
    }

    private Finding explain(List<FirstBuildTrial.Refusal> refusals) {
        Set<String> ids = refusals.stream().map(each -> each.object().id()).collect(toSet());
        List<FirstBuildTrial.Refusal> own = refusals.stream()
                .filter(each -> !ids.contains(each.object().parent()))
                .toList();
        String skipped = Stream.concat(
                        settings.get(MigrationKeys.SKIP).stream(),
                        own.stream().map(each -> each.object().id().replaceAll("[,']", "*")))
                .collect(joining(","));
        return Finding.problem(
                "The target refuses a part of the source's schema:"
                        + own.stream()
                                .map(each -> "\n  " + each.object().id() + ": " + SqlErrors.describe(each.cause()))
                                .collect(joining()),
                "Remove the cause, or leave that out and have the provider create what you need after the cutover:"
                        + "\n  --set 'target.skip-objects=" + skipped + "'");
    }

    private static boolean isDenied(FirstBuildTrial.Refusal refusal) {
        return SqlErrors.state(refusal.cause()).equals(DENIED);
    }

    private interface Question<T> {
        T ask(RightsCheck check) throws SQLException;
    }

    private <T> T rights(PostgresSchema source, Question<T> question) {
        return session.call("Cannot check the roles' rights", () -> question.ask(source.rights(session.connection())));
    }
}

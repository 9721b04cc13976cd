package io.copysync.cutover;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.admin.Preflight;
import io.copysync.admin.SyncRemoval;
import io.copysync.config.Affects;
import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.config.ValueType;
import io.copysync.cutover.gate.CutoverState;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.migrate.MigrationCheck;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ShapeRules;
import io.copysync.state.TableStateStore;
import io.copysync.sync.SteppedSync;
import io.copysync.sync.wiring.RunHooks;
import io.copysync.target.Target;
import io.copysync.target.TargetCheck;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.wiring.Engines;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The sync in the opposite direction, from the new primary into the old one, under the same name. */
final class ReverseSync {
    private static final String SHAPES = """
            SELECT nspname, relname, concat(relreplident, EXISTS (SELECT 1 FROM pg_index WHERE indrelid = c.oid AND indisprimary),
              ARRAY(SELECT concat(attname, ' ', format_type(atttypid, atttypmod), attnotnull) FROM pg_attribute
                WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped ORDER BY attname))
            FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p') AND c.oid >= 16384 AND relpersistence = 'p' AND nspname <> 'copysync'""";

    private final Settings forward;
    private final Settings reverse;

    /** @throws SettingsException if the sync cannot be reversed */
    ReverseSync(Settings forward, Dialect dialect) {
        if (!forward.get(Keys.SOURCE_URL).isPostgres() || !MigrationCheck.isPostgres(dialect)) {
            throw new SettingsException("--fall-back needs PostgreSQL as both the source and the target.");
        }
        List<String> conflicts = new ArrayList<>(forward.keysAffecting(Affects.ANYTHING));
        forward.find(Keys.SOURCE_PUBLICATION).ifPresent(name -> conflicts.add(Keys.SOURCE_PUBLICATION.key()));
        if (!conflicts.isEmpty()) {
            throw new SettingsException(
                    "--fall-back cannot reverse a sync that has " + String.join(", ", conflicts) + ".");
        }
        this.forward = forward;
        this.reverse = forward.with(Keys.SOURCE_URL.key(), text(forward.get(Keys.TARGET_URL)))
                .with(Keys.TARGET_URL.key(), text(forward.get(Keys.SOURCE_URL)))
                .with(Keys.EXISTING_ROWS.key(), "replace")
                .with(MigrationKeys.OBJECTS.key(), "keys");
    }

    /** What would keep the opposite direction from starting, once the two schemas are equal. Changes nothing. */
    List<String> problems() {
        return worded(problems(reverse));
    }

    /**
     * What would keep the opposite direction from starting, as far as can be told while the target's schema still lags.
     * The tables that the cutover will alter are checked only for triggers.
     */
    List<String> foreseenProblems() {
        Map<TableName, String> old = shapes(forward.get(Keys.SOURCE_URL));
        return worded(problemsWithout(shapes(forward.get(Keys.TARGET_URL)).entrySet().stream()
                .filter(table ->
                        MigrationCheck.isDump(forward) && !table.getValue().equals(old.get(table.getKey())))
                .map(table -> table.getKey().toString().replaceAll("[,\\s]", "*"))
                .toList()));
    }

    /** What can be told without a look at each table. "Source" and "target" are those of the opposite direction. */
    List<Finding> problemsOfServers() {
        return problemsWithout(List.of("*"));
    }

    private List<Finding> problemsWithout(List<String> tables) {
        String excluded = Stream.concat(forward.get(Keys.EXCLUDE).stream(), tables.stream())
                .collect(joining(","));
        List<Finding> problems = problems(tables.isEmpty() ? reverse : reverse.with(Keys.EXCLUDE.key(), excluded));
        if (problems.isEmpty()) {
            problems.addAll(problemsOfRun());
        }
        return problems;
    }

    /** The way back is prepared with keys alone, but then runs with the user's own settings. */
    private List<Finding> problemsOfRun() {
        Settings settings =
                reverse.with(MigrationKeys.OBJECTS.key(), ValueType.word(forward.get(MigrationKeys.OBJECTS)));
        ShapeRules rules = new ShapeRules(settings);
        try (Target old = Target.open(settings, Engines.newResources());
                TargetSession session = old.session()) {
            session.run(
                    "Cannot read the triggers",
                    () -> TargetCheck.refuseTriggers(
                            session,
                            session.catalog().tablesWithTriggers().stream()
                                    .filter(rules::wouldInclude)
                                    .collect(toSet())));
            return Stream.concat(
                            MigrationCheck.check(session, rules).stream(), MigrationCheck.forCutover(session).stream())
                    .filter(Finding::blocking)
                    .toList();
        } catch (NeedsAttentionException e) {
            String[] lines = (e.getMessage() + "\n").split("\n", 2);
            return List.of(Finding.problem(lines[0], lines[1]));
        }
    }

    private List<Finding> problems(Settings settings) {
        List<Finding> problems =
                new ArrayList<>(Preflight.checkAsIfNew(settings).findings());
        problems.removeIf(finding -> !finding.blocking());
        if (problems.isEmpty()
                && inOldPrimary(session -> session.call(TableStateStore.READING, new TableStateStore(session)::exists)
                        && new CutoverState(session).mark().isEmpty())) {
            problems.add(Finding.problem(
                    "The target is itself fed by a sync named '" + forward.get(Keys.NAME)
                            + "', so --fall-back cannot use that name.",
                    "Remove that sync with copysync drop."));
        }
        return problems;
    }

    List<String> worded(List<Finding> problems) {
        return problems.stream().map(problem -> withHosts(problem).toString()).toList();
    }

    /** @param equal the tables that need no copy */
    void prepare(Set<TableShare> equal) {
        if (inOldPrimary(session -> new CutoverState(session).mark().isPresent())) {
            SyncRemoval.drop(reverse);
        }
        try (SteppedSync sync = new SteppedSync(reverse, RunHooks::of)) {
            sync.startFromEqual(equal);
        }
        inOldPrimary(session -> {
            new CutoverState(session).claim(CutoverState.EVERYTHING);
            return true;
        });
    }

    /** Source and target swap on the way back, so a message names the servers. */
    Finding withHosts(Finding problem) {
        String from = place(reverse.get(Keys.SOURCE_URL));
        String to = place(reverse.get(Keys.TARGET_URL));
        return Finding.problem(
                "For --fall-back, whose source is " + from + " and whose target is " + to + ": " + problem.text(),
                problem.fix()
                        .strip()
                        .replace(" on the source:", " on " + from + ":")
                        .replace(" on the target:", " on " + to + ":"));
    }

    private static String place(ServerUrl url) {
        return url.hosts() + "/" + url.database();
    }

    private static Map<TableName, String> shapes(ServerUrl url) {
        try (Connection connection = Connections.open(url)) {
            return Sql.map(
                    connection,
                    SHAPES,
                    row -> Map.entry(new TableName(row.getString(1), row.getString(2)), row.getString(3)));
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot read the tables of " + url, e);
        }
    }

    /** The URL with its user, password and parameters, which its own text leaves out. */
    private static String text(ServerUrl url) {
        Map<String, @Nullable String> parameters = new LinkedHashMap<>(url.parameters());
        parameters.put("user", url.user());
        parameters.put("password", url.password());
        StringJoiner query = new StringJoiner("&");
        parameters.forEach((name, value) -> {
            if (value != null) {
                query.add(encode(name) + "=" + encode(value));
            }
        });
        return url.scheme() + "://" + url.hosts() + "/" + encode(url.database()) + "?" + query;
    }

    private static String encode(String part) {
        return URLEncoder.encode(part, UTF_8).replace("+", "%20");
    }

    private boolean inOldPrimary(Predicate<TargetSession> work) {
        try (Target old = Target.open(reverse, Engines.newResources());
                TargetSession session = old.session()) {
            return work.test(session);
        }
    }
}

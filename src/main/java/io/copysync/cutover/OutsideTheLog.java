package io.copysync.cutover;

import static java.util.stream.Collectors.joining;

import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.migrate.SourceSchemas;
import io.copysync.migrate.schema.SourceSchema;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.wiring.LiveSources;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that a source holds and that its log does not carry. */
final class OutsideTheLog implements AutoCloseable {
    private static final String READING = "Cannot read what the source's log does not carry";

    private static final String CARRYING = "Cannot carry what the source's log lacks";

    private final TargetSession session;
    private final Settings settings;
    private final ShapeRules rules;
    private final SourceSchema schema;
    private final @Nullable Connection postgres;

    OutsideTheLog(TargetSession session) {
        this.session = session;
        this.settings = session.settings();
        this.rules = new ShapeRules(settings);
        this.schema = SourceSchemas.open(settings, rules);
        ServerUrl url = settings.get(Keys.SOURCE_URL);
        try {
            this.postgres = url.isPostgres() ? Connections.open(url) : null;
            if (postgres != null) {
                // A query that a policy would filter then fails, instead of leaving rows out.
                Sql.execute(postgres, "SET row_security = off");
            }
        } catch (SQLException e) {
            schema.close();
            throw SqlErrors.explain("Cannot connect to the source " + url, e);
        }
    }

    /** The source's sessions that have written, and not yet committed. */
    List<String> writers() {
        return schema.sessions(true);
    }

    /** The source's sessions, those that are writing first. */
    List<String> sessions() {
        return Stream.concat(writers().stream(), schema.sessions(false).stream())
                .distinct()
                .toList();
    }

    Map<String, String> stamps(List<TablePlan> tables) {
        Map<String, String> stamps = new TreeMap<>();
        all(tables).forEach(kind -> stamps.putAll(session.call(READING, kind::stamps)));
        return stamps;
    }

    /** What is taken along, for a report. */
    String summary(List<TablePlan> tables) {
        String summary = all(tables).stream()
                .map(kind -> session.call(READING, kind::summary))
                .filter(text -> !text.isEmpty())
                .collect(joining(", "));
        return summary.isEmpty() ? "nothing" : summary;
    }

    /** Copies the rows, which must be in the target before the cutover builds its foreign keys. */
    void carryRows() {
        carry(rows());
    }

    /** These need the objects that wait for the cutover. */
    void carryCountersAndViews(List<TablePlan> tables) {
        carry(countersAndViews(tables));
    }

    /** This and the next work in the session's open transaction, which the caller rolls back. */
    void rehearseRows() {
        rows().forEach(kind -> session.run(CARRYING, kind::rehearse));
    }

    void rehearseCountersAndViews(List<TablePlan> tables) {
        countersAndViews(tables).forEach(kind -> session.run(CARRYING, kind::rehearse));
    }

    List<String> leftBehind(List<TablePlan> tables) {
        List<String> left = new ArrayList<>();
        all(tables).forEach(kind -> left.addAll(session.call(READING, kind::leftBehind)));
        if (postgres == null) {
            try (LiveSource source = LiveSources.open(settings)) {
                source.leftBehind()
                        .forEach(finding -> left.add(finding.toString().strip()));
            }
        } else if (isAll()) {
            left.addAll(session.call(READING, () -> Sql.strings(postgres, """
                    SELECT format('The subscription %I is not carried. Create it in the target.', subname) FROM pg_subscription s
                      JOIN pg_database d ON d.oid = s.subdbid WHERE datname = current_database()""")));
        }
        return left;
    }

    @Override
    public void close() {
        Connections.discard(postgres);
        schema.close();
    }

    private void carry(List<Unlogged> kinds) {
        kinds.forEach(kind -> session.run(CARRYING, kind::carry));
    }

    private List<Unlogged> all(List<TablePlan> tables) {
        return Stream.concat(countersAndViews(tables).stream(), rows().stream()).toList();
    }

    private List<Unlogged> rows() {
        return postgres == null
                ? List.of()
                : List.of(
                        new UnloggedTables(postgres, session, rules),
                        new LargeObjects(postgres, session, isAll() && settings.get(MigrationKeys.OWNERS)));
    }

    private List<Unlogged> countersAndViews(List<TablePlan> tables) {
        if (postgres == null) {
            return List.of(new AutoIncrements(schema, session, tables));
        }
        List<Unlogged> kinds = new ArrayList<>(
                List.of(new Sequences(postgres, session, rules, isAll()), new MaterializedViews(postgres, session)));
        if (isAll()) {
            kinds.add(new SessionDefaults(postgres, session));
        }
        return kinds;
    }

    private boolean isAll() {
        return settings.get(MigrationKeys.OBJECTS) == MigrationKeys.TargetObjects.ALL;
    }
}

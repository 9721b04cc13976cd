package io.copysync.target;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import io.copysync.postgres.PgType;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateTable;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.GeneratedExpressions;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** Finds what would stop or slow a sync in the target. It changes nothing there. */
public final class TargetCheck {
    private static final List<String> TABLE_PRIVILEGES = List.of("SELECT", "INSERT", "UPDATE", "DELETE");

    private final TargetSession session;
    private final Settings settings;
    private final Set<String> extensions = new HashSet<>();

    public TargetCheck(TargetSession session, Settings settings) {
        this.session = session;
        this.settings = settings;
    }

    public List<Finding> database() throws SQLException {
        List<Finding> findings = new ArrayList<>();
        onDatabase("TEMPORARY", "stage changes").ifPresent(findings::add);
        if (!session.state().exists(session.connection())) {
            toCreateIn(StateTable.SCHEMA).ifPresent(findings::add);
        }
        if (session.firing() && !settings.get(Keys.FIRE_TRIGGERS)) {
            findings.add(Finding.warning(
                    "The target's role may not set session_replication_role, so foreign keys act there, and a table with a trigger stops the sync.",
                    "From PostgreSQL 15 on, run on the target:  GRANT SET ON PARAMETER session_replication_role TO "
                            + session.catalog().role() + ";"));
        }
        return findings;
    }

    /**
     * Checks a table under the target's names, and returns it if it exists and the role may write it.
     *
     * @throws CopySyncException as a run would, where the table cannot be created
     */
    public Optional<TargetTable> table(Table table, TableName source, Consumer<Finding> found) throws SQLException {
        Optional<TargetTable> present = session.table(table.name());
        String schema = table.name().schema();
        String name = Sql.quote(table.name());
        session.dialect().limits(table).forEach(found);
        if (present.isEmpty()) {
            toCreateIn(schema).ifPresent(found);
            types(table, source, found);
            // Throws what is wrong with the table's settings.
            session.dialect().createTable(table, source, true);
            return present;
        }
        if (!holds("has_schema_privilege(?, 'USAGE')", schema)) {
            found.accept(grant("use the schema " + schema, "USAGE ON SCHEMA " + Sql.quote(schema)));
            return Optional.empty();
        }
        for (String privilege : TABLE_PRIVILEGES) {
            if (!holds("has_table_privilege(?, ?)", name, privilege)) {
                found.accept(
                        grant("read and write " + table.name(), String.join(", ", TABLE_PRIVILEGES) + " ON " + name));
                return Optional.empty();
            }
        }
        if (session.connection().getMetaData().getDatabaseMajorVersion() >= 10
                && holds("row_security_active(?::text)", name)) {
            found.accept(Finding.problem(
                    "Row-level security applies to the target's role on " + table.name() + ", so COPY is refused.",
                    "Run on the target:  ALTER ROLE " + session.catalog().role() + " BYPASSRLS;"));
        }
        if (!mayHaveCutoversTriggers(session)) {
            triggers(session, Set.of(table.name())).ifPresent(found);
        }
        session.dialect().inspect(session.connection(), table, source).forEach(found);
        return present;
    }

    /** Makes the stop of {@link #refuseFiringTriggers} before the target is touched, where it is certain to come. */
    public static void refuseTriggers(TargetSession session, Set<TableName> tables) throws SQLException {
        if (!mayHaveCutoversTriggers(session)) {
            refuseFiringTriggers(session, tables);
        }
    }

    /** Stops if triggers that nobody has asked for fire for the rows of one of these tables. Each copy and batch asks. */
    public static void refuseFiringTriggers(TargetSession session, Set<TableName> tables) throws SQLException {
        Optional<Finding> problem = triggers(session, tables);
        if (problem.isPresent()) {
            throw new NeedsAttentionException(problem.get().toString());
        }
    }

    /**
     * Stops if a generated column could get other values than the source's from its expression, or from an object that it uses.
     *
     * @param present the table with the source's renames made, if it exists
     */
    public static void refuseMiscomputation(TargetSession session, Table table, Optional<TargetTable> present)
            throws SQLException {
        if (!table.hasGeneratedColumns()) {
            return;
        }
        UserTypes types = session.catalog().types(table.types());
        if (session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)) {
            types = types.withoutRewordings(session.connection());
        }
        Optional<NeedsAttentionException> stop = types.miscomputation(session.connection(), table)
                .map(problem -> new NeedsAttentionException(problem.toString()));
        GeneratedExpressions expressions =
                present.map(found -> new GeneratedExpressions(table, found)).orElse(null);
        if (stop.isEmpty() && expressions != null && !expressions.areSpelledAlike()) {
            stop = session.transaction().isolated(() -> expressions.conflict(session.connection()));
        }
        if (stop.isPresent()) {
            throw stop.get();
        }
    }

    /** Reports a problem if the table must be altered to fit the source and the role does not own it. */
    public Optional<Finding> alterations(Table table, TargetTable present) throws SQLException {
        List<String> changes = Alterations.plan(session, table, present, List.of());
        return changes.isEmpty() || session.catalog().owns(table.name())
                ? Optional.empty()
                : Optional.of(Finding.problem(
                        table.name() + " must be altered to fit the source, and the target's role does not own it.",
                        "Run on the target:  " + String.join("; ", changes) + ";"));
    }

    /** A cutover that has failed leaves the source's triggers in the target. The next run drops them before it writes. */
    private static boolean mayHaveCutoversTriggers(TargetSession session) throws SQLException {
        return session.settings().get(MigrationKeys.OBJECTS) == MigrationKeys.TargetObjects.ALL
                && session.state().exists(session.connection());
    }

    private static Optional<Finding> triggers(TargetSession session, Set<TableName> tables) throws SQLException {
        if (!session.target().firingUnasked()) {
            return Optional.empty();
        }
        List<String> triggered = session.catalog().tablesWithTriggers().stream()
                .filter(tables::contains)
                .map(TableName::toString)
                .toList();
        return triggered.isEmpty()
                ? Optional.empty()
                : Optional.of(Finding.problem(
                        ("The target's role may not set session_replication_role, so the triggers or rules on %s would fire"
                                        + " for synced rows. What the source's did would be done a second time.")
                                .formatted(String.join(", ", triggered)),
                        "Disable them or, from PostgreSQL 15 on, run on the target:  GRANT SET ON PARAMETER session_replication_role TO "
                                + session.catalog().role()
                                + ";\nor let them fire:  --set target.fire-triggers=true"));
    }

    private void types(Table table, TableName source, Consumer<Finding> found) throws SQLException {
        for (Column column : table.columns()) {
            boolean builtIn = !PgType.parse(column.createdType()).isQualified();
            // The constant has no type of its own, since older servers take no text here.
            if (builtIn && !holds("to_regtype(" + Sql.literal(column.createdType()) + ") IS NOT NULL")) {
                found.accept(Finding.problem(
                        "%s.%s has the type %s, which the target lacks."
                                .formatted(source, column.name(), column.createdType()),
                        "Leave it out:  --set table.%s.exclude-columns=%s".formatted(source, column.name())));
            }
        }
        for (UserType type : table.types()) {
            if (type instanceof UserType.FromExtension owned
                    && !holds("? IN (SELECT name FROM pg_available_extensions)", owned.extension())) {
                found.accept(Finding.problem(
                        "%s needs the extension %s, which the target lacks.".formatted(source, owned.extension()),
                        "Install it on the target's server, or leave its columns out with table.*.exclude-columns."));
            } else if (type instanceof UserType.FromExtension owned
                    && extensions.add(owned.extension())
                    && !mayCreate(owned)) {
                found.accept(Finding.problem(
                        "The target's role may not create the extension " + owned.extension() + ".",
                        "Have the provider run on the target:  "
                                + (session.catalog().hasSchema(owned.schema())
                                        ? ""
                                        : UserTypes.createSchema(owned.schema()) + " AUTHORIZATION "
                                                + session.catalog().role() + "; ")
                                + UserTypes.create(owned) + " CASCADE;"));
            }
        }
    }

    /** Providers have rules of their own for extensions, so only trying tells. With the whole schema, all of that is tried. */
    private boolean mayCreate(UserType.FromExtension type) throws SQLException {
        if (!session.dialect().name().equals("postgresql")
                || settings.get(MigrationKeys.OBJECTS) == MigrationKeys.TargetObjects.ALL
                || holds(
                        "current_setting('is_superuser') = 'on' OR ? IN (SELECT extname FROM pg_extension)",
                        type.extension())) {
            return true;
        }
        String schema = session.catalog().hasSchema(type.schema()) ? "" : UserTypes.createSchema(type.schema()) + "; ";
        try {
            session.transaction().isolated(() -> session.execute(schema + UserTypes.create(type) + " CASCADE"));
            return true;
        } catch (SQLException e) {
            if (!SqlErrors.state(e).equals("42501")) {
                throw e;
            }
            return false;
        }
    }

    private Optional<Finding> toCreateIn(String schema) throws SQLException {
        if (!session.catalog().hasSchema(schema)) {
            return onDatabase("CREATE", "create schemas");
        }
        return holds("has_schema_privilege(?, 'CREATE') AND has_schema_privilege(?, 'USAGE')", schema, schema)
                ? Optional.empty()
                : Optional.of(grant("create tables in " + schema, "USAGE, CREATE ON SCHEMA " + Sql.quote(schema)));
    }

    private Optional<Finding> onDatabase(String privilege, String purpose) throws SQLException {
        String database = Sql.text(session.connection(), "SELECT current_database()");
        return holds("has_database_privilege(?, ?)", database, privilege)
                ? Optional.empty()
                : Optional.of(grant(purpose, privilege + " ON DATABASE " + Sql.quote(database)));
    }

    private Finding grant(String purpose, String privilege) throws SQLException {
        return Finding.problem(
                "The target's role may not " + purpose + ".",
                "Run on the target:  GRANT " + privilege + " TO "
                        + session.catalog().role() + ";");
    }

    private boolean holds(String condition, Object... parameters) throws SQLException {
        return Sql.exists(session.connection(), "SELECT 1 WHERE " + condition, parameters);
    }
}

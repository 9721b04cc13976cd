package io.copysync.migrate.postgres;

import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.migrate.schema.SourceSchema;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.state.StateSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** A PostgreSQL source's schema: its indexes or, for {@code target.objects=all}, whatever pg_dump carries. */
public final class PostgresSchema implements SourceSchema {
    /** For how long a schema that keeps changing is read again. The next round describes it anew in any case. */
    private static final Duration SETTLING = Duration.ofSeconds(5);

    /** A background worker can write too, and so can another sync whose target this database is. */
    private static final String SESSIONS = """
            SELECT format('process %s of %s%s from %s, %s', pid, usename, ' (' || nullif(application_name, '') || ')',
              coalesce(host(client_addr), 'a local socket'), coalesce(state, 'in an unknown state'))
            FROM pg_stat_activity
            WHERE datname = current_database() AND pid <> pg_backend_pid() AND usesysid IS NOT NULL AND CASE
              WHEN application_name ~ '^copysync' THEN backend_xid IS NOT NULL AND pid IN (
                SELECT pid FROM pg_locks JOIN pg_class c ON c.oid = relation JOIN pg_namespace n ON n.oid = relnamespace
                WHERE mode = 'RowExclusiveLock' AND nspname !~ '^(pg_|copysync$)')
              ELSE backend_xid IS NOT NULL OR NOT ? AND coalesce(backend_type, 'client backend') = 'client backend' END
            UNION ALL SELECT format('the prepared transaction %L of %s', gid, owner) FROM pg_prepared_xacts WHERE database = current_database()""";

    /**
     * The bootstrap superuser's objects have no row in pg_shdepend, so the usual catalogs are read too. A dump has neither
     * temporary objects nor the state of a sync that writes this database.
     */
    private static final String ROLES = """
            WITH undumped AS (SELECT tableoid, oid FROM pg_namespace WHERE nspname ~ '^(pg_temp_|copysync$)')
            SELECT rolname, rolcanlogin FROM pg_roles WHERE rolname !~ '^pg_' AND oid IN (SELECT role FROM (
                SELECT classid, objid, refobjid FROM pg_shdepend WHERE refclassid = 'pg_authid'::regclass AND (? OR deptype = 'r')
                  AND dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
                  AND NOT (classid = 'pg_publication'::regclass AND objid IN (SELECT oid FROM pg_publication WHERE pubname = ?))
                UNION SELECT * FROM (SELECT tableoid, oid, relowner FROM pg_class WHERE relkind IN ('r', 'p', 'v', 'm')
                    UNION ALL SELECT tableoid, oid, proowner FROM pg_proc) o (classid, objid, owner)
                  WHERE ? AND objid >= 16384 AND NOT EXISTS (SELECT 1 FROM pg_depend d WHERE (d.classid, d.objid, d.deptype) = (o.classid, o.objid, 'e'))
              ) named (classid, objid, role)
              WHERE (classid, objid) NOT IN (TABLE undumped
                UNION ALL SELECT classid, objid FROM pg_depend WHERE (refclassid, refobjid) IN (TABLE undumped)))
            ORDER BY 1""";

    private static final String LOCALE = """
            SELECT concat_ws(', ', pg_encoding_to_char(encoding), CASE coalesce(j ->> 'datlocprovider', 'c')
              WHEN 'c' THEN concat_ws(' with the character classes of ', datcollate, nullif(datctype, datcollate))
              ELSE concat_ws(' ', CASE j ->> 'datlocprovider' WHEN 'i' THEN 'ICU' ELSE 'built-in' END,
                j ->> 'datlocale', j ->> 'daticulocale', j ->> 'daticurules') END)
            FROM pg_database d, to_jsonb(d) j WHERE datname = current_database()""";

    private static final String TABLESPACES = """
            SELECT DISTINCT spcname FROM pg_tablespace t JOIN pg_class c ON c.reltablespace = t.oid WHERE c.oid >= 16384""";

    private final Settings settings;
    private final ShapeRules rules;
    private final Connection connection;
    private final SourceDump dump;

    private PostgresSchema(Settings settings, ShapeRules rules, SourceDump dump, Connection connection) {
        this.settings = settings;
        this.rules = rules;
        this.connection = connection;
        this.dump = dump;
    }

    public static PostgresSchema open(Settings settings, ShapeRules rules) {
        return open(settings, rules, new SourceDump(settings));
    }

    public static PostgresSchema open(Settings settings, ShapeRules rules, SourceDump dump) {
        ServerUrl url = settings.get(Keys.SOURCE_URL);
        try {
            return new PostgresSchema(settings, rules, dump, Connections.open(url));
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot connect to the source " + url, e);
        }
    }

    @Override
    public String version() {
        return read(() -> Inventory.version(connection));
    }

    @Override
    public Description describe(List<TablePlan> tables, Scope scope) {
        if (scope != Scope.ALL) {
            return read(() -> SourceIndexes.describe(connection, tables, scope));
        }
        // An object that is renamed between the dump and the inventory would be built, and never be known to be ours.
        long deadline = System.nanoTime() + SETTLING.toNanos();
        while (true) {
            String before = version();
            List<DumpEntry> entries = dump.entries();
            Inventory inventory = read(() -> Inventory.read(connection));
            if (before.equals(version()) || System.nanoTime() - deadline > 0) {
                return DumpedObjects.describe(entries, inventory, settings, rules::wouldInclude);
            }
        }
    }

    /** Has none, since its counters are sequences, which the cutover carries as such. */
    @Override
    public List<NextValue> nextValues(List<TablePlan> tables) {
        return List.of();
    }

    @Override
    public List<String> sessions(boolean writingOnly) {
        return read(() -> Sql.strings(connection, SESSIONS, writingOnly));
    }

    /** Tells whether pg_dump and pg_restore can be used. */
    public List<Finding> checkTools() {
        return new DumpTools(settings).check(read(() -> connection.getMetaData().getDatabaseMajorVersion()));
    }

    /** Compares the rights of this source's role, and of a target's, with what a move of the database needs. */
    public RightsCheck rights(Connection target) throws SQLException {
        return new RightsCheck(connection, target);
    }

    /** Tells what the target's server lacks that a dump of this database needs. */
    public List<Finding> checkServer(Connection target) throws SQLException {
        List<Finding> findings = new ArrayList<>();
        boolean owners = settings.get(MigrationKeys.OWNERS);
        String orNot = owners ? "\nor leave owners and grants out:  --set target.owners=false" : "";
        for (Map.Entry<String, Boolean> role : read(() -> Sql.list(
                connection,
                ROLES,
                row -> Map.entry(row.getString(1), row.getBoolean(2)),
                owners,
                settings.get(Keys.NAME),
                owners))) {
            if (!Sql.exists(target, "SELECT 1 FROM pg_roles WHERE rolname = ?", role.getKey())) {
                findings.add(Finding.problem(
                        "The target lacks the role " + role.getKey() + ", which the source's schema names.",
                        rights(target).toCreate(role.getKey(), role.getValue()) + orNot));
            }
        }
        for (String extension : names("SELECT extname FROM pg_extension")) {
            if (!Sql.exists(target, "SELECT 1 FROM pg_available_extensions WHERE name = ?", extension)) {
                findings.add(Finding.warning(
                        "The target's server lacks the extension " + extension
                                + ", so what needs it cannot be created.",
                        "Install its package there."));
            }
        }
        for (String tablespace : names(TABLESPACES)) {
            if (!Sql.exists(target, "SELECT 1 FROM pg_tablespace WHERE spcname = ?", tablespace)) {
                findings.add(Finding.warning(
                        "The target lacks the tablespace " + tablespace
                                + ", so its tables and indexes go to the default one.",
                        "To keep them apart, create it there first."));
            }
        }
        String inSource = names(LOCALE).get(0);
        String inTarget = Sql.text(target, LOCALE);
        if (!inSource.equals(inTarget)) {
            findings.add(Finding.warning(
                    "The source's encoding and collation are " + inSource + ", and the target's " + inTarget
                            + ", so text may sort differently.",
                    "If that matters, create the target database with the source's."));
        }
        return findings;
    }

    @Override
    public void close() {
        Connections.discard(connection);
    }

    private List<String> names(String query) {
        return read(() -> Sql.strings(connection, query));
    }

    private <T> T read(StateSession.Work<T> work) {
        try {
            return work.run();
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot read the schema of the source " + settings.get(Keys.SOURCE_URL), e);
        }
    }
}

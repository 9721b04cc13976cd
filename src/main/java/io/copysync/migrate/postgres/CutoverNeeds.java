package io.copysync.migrate.postgres;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Finds what a whole database needs beyond its dump, and what only the end of its move would show. It changes nothing. */
public final class CutoverNeeds {
    /** From this version on, a refresh runs without the search path. */
    private static final int REFRESHES_WITHOUT_PATH = 17;

    /** The functions that materialized views call, also through views, and whose bodies are parsed only when they run. */
    private static final String LATE_BOUND = """
            WITH RECURSIVE used (classid, objid) AS (
              SELECT tableoid, oid FROM pg_class WHERE relkind = 'm' AND relispopulated
              UNION SELECT refclassid, refobjid FROM used u JOIN pg_rewrite w ON u.classid = 'pg_class'::regclass AND ev_class = u.objid
                JOIN pg_depend d ON d.classid = w.tableoid AND d.objid = w.oid)
            SELECT DISTINCT p.oid::regprocedure::text FROM used JOIN pg_proc p ON classid = p.tableoid AND objid = p.oid
            JOIN pg_language l ON l.oid = prolang
            WHERE p.oid >= 16384 AND lanname NOT IN ('c', 'internal') AND prosrc <> '' AND coalesce(proconfig::text, '') !~ 'search_path='
            ORDER BY 1""";

    /** Takes a role's name, or an empty one for the database. */
    private static final String MAY_ALTER = """
            SELECT 1 FROM (VALUES (?::text)) wanted (name), pg_roles me, pg_database WHERE me.rolname = current_user AND datname = current_database()
              AND CASE name WHEN '' THEN pg_has_role(datdba, 'USAGE') ELSE me.rolsuper OR name = current_user OR me.rolcreaterole
                AND EXISTS (SELECT 1 FROM pg_roles r WHERE rolname = name AND NOT rolsuper
                  AND (current_setting('server_version_num')::int < 160000 OR pg_has_role(r.oid, 'MEMBER WITH ADMIN OPTION'))) END""";

    private CutoverNeeds() {}

    public static List<Finding> check(Settings settings, Connection target) throws SQLException {
        int version = target.getMetaData().getDatabaseMajorVersion();
        List<Finding> findings = new ArrayList<>(new DumpTools(settings, Keys.TARGET_URL).check(version));
        try (Connection source = Connections.open(settings.get(Keys.SOURCE_URL))) {
            if (version >= REFRESHES_WITHOUT_PATH
                    && source.getMetaData().getDatabaseMajorVersion() < REFRESHES_WITHOUT_PATH) {
                findings.addAll(Sql.list(
                        source,
                        LATE_BOUND,
                        row -> Finding.warning(
                                "A materialized view calls " + row.getString(1)
                                        + ", and the target refreshes it without a search path.",
                                "Unless its body names each schema, give it a path in the source:  ALTER FUNCTION "
                                        + row.getString(1) + " SET search_path FROM CURRENT;")));
            }
            String database = Sql.text(target, "SELECT current_database()");
            boolean superuser = Sql.exists(target, "SELECT 1 FROM pg_roles WHERE rolname = current_user AND rolsuper");
            List<SessionDefault> present = SessionDefault.read(target);
            for (SessionDefault setting : SessionDefault.lacking(source, target)) {
                boolean hasRole = setting.role() == null
                        || Sql.exists(target, "SELECT 1 FROM pg_roles WHERE rolname = ?", setting.role());
                if (!(superuser
                        && hasRole
                        && setting.isCarried()
                        && present.stream().noneMatch(setting::competesWith))) {
                    findings.add(advice(
                            setting,
                            database,
                            hasRole && Sql.exists(target, MAY_ALTER, Objects.toString(setting.role(), ""))));
                }
            }
        }
        return findings;
    }

    /** Only a setting that is safe to repeat on any server, and that holds no secret, is given as a statement to run. */
    private static Finding advice(SessionDefault setting, String database, boolean mayAlter) {
        boolean ready = mayAlter
                && setting.isCarried()
                && !setting.name().contains(".")
                && !setting.value().contains("\n");
        return Finding.warning(
                "The setting " + setting + " is not the source's in the target, and the cutover may not make it.",
                (ready ? "Run on the target:  " : "If the application needs it, make it in the target:  ")
                        + setting.statement(database, false));
    }
}

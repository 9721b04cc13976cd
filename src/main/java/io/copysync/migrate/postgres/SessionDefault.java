package io.copysync.migrate.postgres;

import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A setting that ALTER DATABASE or ALTER ROLE has made for the sessions of one database. No dump has these.
 *
 * @param role null if it is for all roles
 * @param name in lower case
 */
public record SessionDefault(@Nullable String role, String name, String value) {
    /** These decide what a query means. A name with a dot is an application's or an extension's own. */
    private static final Pattern DECIDES_RESULTS = Pattern.compile(
            "search_path|timezone|timezone_abbreviations|datestyle|intervalstyle|default_text_search_config|lc_(monetary|numeric|time)"
                    + "|extra_float_digits|bytea_output|array_nulls|transform_null_equals|xmloption|xmlbinary|.*\\..*");

    /** These decide how an application's statements are read and run. The others depend on the server, or on its being retired. */
    private static final Pattern DECIDES_BEHAVIOUR = Pattern.compile(
            "client_encoding|standard_conforming_strings|default_transaction_isolation|(statement|lock|idle_in_transaction_session)_timeout");

    private static final String ALL = """
            SELECT DISTINCT ON (1, 2) rolname, lower(split_part(setting, '=', 1)), substr(setting, strpos(setting, '=') + 1)
            FROM pg_db_role_setting LEFT JOIN pg_roles r ON r.oid = setrole, unnest(setconfig) setting
            WHERE setdatabase IN (0, (SELECT oid FROM pg_database WHERE datname = current_database()))
              AND (setrole = 0 OR has_database_privilege(setrole, current_database(), 'CONNECT'))
            ORDER BY 1 NULLS FIRST, 2, setdatabase DESC""";

    /** Those that hold in a connection's database, with the roles' last. */
    public static List<SessionDefault> read(Connection connection) throws SQLException {
        return Sql.list(
                connection, ALL, row -> new SessionDefault(row.getString(1), row.getString(2), row.getString(3)));
    }

    /** Those of the source that do not hold in the target. */
    public static List<SessionDefault> lacking(Connection source, Connection target) throws SQLException {
        List<SessionDefault> lacking = new ArrayList<>(read(source));
        lacking.removeAll(read(target));
        return lacking;
    }

    /** The time zone of a session that sets none. A driver hides the server's own, which initdb also gives its log. */
    public static String serversTimeZone(Connection connection) throws SQLException {
        String configured = "SELECT setting FROM pg_file_settings WHERE lower(name) = 'timezone' AND applied";
        List<String> found = Sql.exists(connection, "SELECT 1 FROM pg_roles WHERE rolname = current_user AND rolsuper")
                ? Sql.strings(connection, configured)
                : List.of();
        return found.isEmpty() ? Sql.text(connection, "SHOW log_timezone") : found.get(0);
    }

    public boolean decidesResults() {
        return DECIDES_RESULTS.matcher(name).matches();
    }

    /** Whether a cutover gives it to the target. */
    public boolean isCarried() {
        return decidesResults() || DECIDES_BEHAVIOUR.matcher(name).matches();
    }

    /** Whether the two set the same thing, to whichever values. */
    public boolean competesWith(SessionDefault other) {
        return Objects.equals(role, other.role) && name.equals(other.name);
    }

    /** The statement that makes it for one database. The value of a custom setting may be a secret. */
    public String statement(String database, boolean withSecrets) {
        String subject = role == null ? "DATABASE " : "ROLE " + Sql.quote(role) + " IN DATABASE ";
        String given = name.contains(".") && !withSecrets ? "'...'" : Sql.literal(value);
        if (name.matches("search_path|temp_tablespaces|(session|local)_preload_libraries")) {
            given = Pattern.compile("\"((?:[^\"]|\"\")*+)\"|[^,\\s]+")
                    .matcher(value)
                    .results()
                    .map(item -> item.group(1) == null
                            ? item.group().toLowerCase(Locale.ROOT)
                            : item.group(1).replace("\"\"", "\""))
                    .map(Sql::literal)
                    .reduce((first, next) -> first + ", " + next)
                    .orElse("''");
        }
        return "ALTER " + subject + Sql.quote(database) + " SET " + Sql.quote(name) + " = " + given + ";";
    }

    @Override
    public String toString() {
        return name + (role == null ? " of the database" : " of the role " + role);
    }
}

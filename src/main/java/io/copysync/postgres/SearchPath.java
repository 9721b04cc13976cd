package io.copysync.postgres;

import java.sql.Connection;
import java.sql.SQLException;

/**
 * copysync's SQL runs under a pinned search path, on which no user's object can stand in for a built-in one. A user's
 * function may need its role's path instead, so that is opened for the statements that can run one. Even a SELECT can: the
 * planner looks into the functions of a table's indexes.
 *
 * <p>{@code pg_catalog} stays first on an open path, so a name is still safe where its arguments have exactly the types
 * of a built-in function or operator. Those statements must qualify every other one.
 */
public final class SearchPath {
    public static final String PINNED = "pg_catalog, pg_temp";

    /** Pins the path for the rest of the transaction. */
    public static final String PIN = "SELECT " + set(Sql.literal(PINNED), true);

    /** Opens the path with which the session began, for the rest of the transaction. */
    public static final String OPEN = "SELECT " + set(withCatalogFirst(set("NULL", true)), true);

    /**
     * A condition that pins the path before a query's first row. The query is thus planned under an open path, and still
     * prints a {@code regclass} and its kin with their schema, as the log has them.
     */
    public static final String PINNED_FOR_ROWS = "(" + PIN + ") IS NOT NULL";

    /** Selects the uses {@code d} of functions and operators that are not built in. */
    public static final String USES = """
            SELECT 1 FROM pg_depend d
            WHERE d.refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass) AND d.refobjid >= 16384""";

    /** Holds for a use in an index, a partition key, a check, a default, a generated column, a policy or statistics. */
    public static final String IN_EXPRESSION =
            "d.classid::regclass::text IN ('pg_class', 'pg_constraint', 'pg_attrdef', 'pg_policy', 'pg_statistic_ext')";

    private SearchPath() {}

    /** Opens the path if reading some table of the database may run a user's function, and returns whether it did. */
    public static boolean openToRead(Connection connection) throws SQLException {
        return Sql.exists(connection, OPEN + " WHERE EXISTS (" + USES + " AND " + IN_EXPRESSION + ")");
    }

    /** Returns the session's present path in the form in which it may be opened. */
    public static String current(Connection connection) throws SQLException {
        return Sql.text(connection, "SELECT " + withCatalogFirst("pg_catalog.current_setting('search_path')"));
    }

    /**
     * Returns a call that sets the path. A SET statement would make the driver drop its prepared statements.
     *
     * @param local whether it lasts only for the transaction
     */
    public static String set(String expression, boolean local) {
        return "pg_catalog.set_config('search_path', " + expression + ", " + local + ")";
    }

    /** A path that does not name {@code pg_catalog} has it first already, and keeps its {@code current_schema()}. */
    private static String withCatalogFirst(String path) {
        return "pg_catalog.regexp_replace(" + path + ", '^(.*pg_catalog)', E'pg_catalog, \\\\1', 'i')";
    }
}

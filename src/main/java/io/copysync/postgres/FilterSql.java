package io.copysync.postgres;

import java.sql.SQLException;

/** What every query that evaluates a user's filter needs, whether it copies a table or judges changed rows. */
public final class FilterSql {
    /**
     * Gives the transaction the role's own search path in place of the pinned one. Under the pinned one, an extension's
     * operators are not found, and {@code citext} would silently be compared as {@code text}.
     */
    public static final String USE_ROLES_SEARCH_PATH = "SELECT pg_catalog.set_config('search_path', NULL, true)";

    /** The SQLSTATE of a failed routine. That of a data error would be taken for the target's rejection of a row. */
    private static final String ROUTINE_FAILED = "38000";

    private FilterSql() {}

    /**
     * Replaces an error that a row may have caused with one that quotes nothing. The server's message could show a masked
     * or excluded value, or one from a row that the filter keeps out.
     */
    public static SQLException withoutValues(SQLException e) {
        String state = SqlErrors.state(e);
        return SqlErrors.isKnownToPass(e) || state.equals("42501") ? e : failure(state);
    }

    /** The error for a row on which a filter fails with this SQLSTATE. */
    public static SQLException failure(String state) {
        return new SQLException(
                "its filter fails for a row, with SQLSTATE " + state
                        + ". The server's message may quote a hidden value."
                        + "\nTo see it, run a query with that WHERE on the source. Then change the filter so that it takes"
                        + " every value, as with CASE.",
                ROUTINE_FAILED);
    }
}

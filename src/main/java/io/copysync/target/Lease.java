package io.copysync.target;

import com.zaxxer.hikari.pool.ProxyConnection;
import io.copysync.postgres.Connections;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/**
 * A session's hold on a pooled connection, and where that connection gets its settings.
 *
 * <ul>
 *   <li>One of the sync's own pool has had them since it was opened.
 *   <li>One that the caller lends gets them now, and its earlier ones back in the end.
 *   <li>A lent one behind a pooler gets them in each transaction, since the next may run on another session.
 * </ul>
 */
final class Lease {
    private static final String SET_BY_OWNER =
            "SELECT pg_catalog.lower(name), setting FROM pg_catalog.pg_settings WHERE source OPERATOR(pg_catalog.=) 'session'";

    private final Connection pooled;
    private final Connection connection;
    private final SessionSetup setup;
    private final boolean lent;
    private final boolean perTransaction;
    private final boolean autoCommit;
    private final AutoCloseable autosave;
    private final List<String> restoring = new ArrayList<>();
    private boolean begun;

    /** Takes the connection over, and gives it back if it fails. */
    Lease(Connection pooled, SessionSetup setup, boolean lent) throws SQLException {
        this.pooled = pooled;
        this.setup = setup;
        this.lent = lent;
        try {
            // HikariCP closes a connection at SQLSTATE 0A000, which here is one refused row or statement.
            this.connection = pooled instanceof ProxyConnection ? pooled.unwrap(Connection.class) : pooled;
            this.autoCommit = pooled.getAutoCommit();
            pooled.setAutoCommit(false);
            this.autosave = PgDriver.suspendAutosave(connection);
            this.perTransaction = lent && !Connections.isDirect(connection);
            if (lent) {
                if (!perTransaction) {
                    makeSettings();
                }
                connection.commit();
            }
        } catch (SQLException | RuntimeException e) {
            abort();
            Connections.discard(pooled);
            throw e;
        }
    }

    /** The connection, which is not in auto-commit mode. */
    Connection connection() {
        return connection;
    }

    /** The statements with which the next transaction starts. */
    List<String> begin() {
        List<String> statements = new ArrayList<>();
        // The driver begins each transaction as a lent connection's owner has told it, which may be read-only.
        if (lent || !begun) {
            statements.add(SessionSetup.READ_WRITE);
        }
        begun = true;
        statements.addAll(perTransaction ? setup.statements(true) : setup.atBegin());
        return statements;
    }

    /** The statement that opens the role's search path, or pins it again, whatever a user's function has set meanwhile. */
    String searchPath(boolean open) {
        return setup.searchPath(open, open || perTransaction);
    }

    /** Runs a statement outside any transaction, under the role's search path and without a time limit. */
    void executeAlone(String sql) throws SQLException {
        connection.setAutoCommit(true);
        try {
            Sql.execute(connection, perTransaction ? "SET statement_timeout = 0" : setup.searchPath(true, false));
            Sql.execute(connection, sql);
        } finally {
            orAbort(() -> {
                Sql.execute(connection, perTransaction ? "RESET statement_timeout" : setup.searchPath(false, false));
                connection.setAutoCommit(false);
            });
        }
    }

    /** Breaks the connection, from any thread. */
    void abort() {
        Connections.discard(() -> pooled.abort(Runnable::run));
    }

    /** Cancels the running statement, from any thread. */
    void cancel() {
        Connections.discard(() -> PgDriver.cancel(connection));
    }

    /** Gives the connection back as it came, or else broken. */
    void end() {
        orAbort(() -> {
            connection.rollback();
            if (!restoring.isEmpty()) {
                Sql.execute(connection, String.join("; ", restoring));
                connection.commit();
            }
            autosave.close();
            pooled.setAutoCommit(autoCommit);
        });
        Connections.discard(pooled);
    }

    /** A setting that the owner has not made is reset, so that it follows the server's configuration again. */
    private void makeSettings() throws SQLException {
        Map<String, String> owners =
                Sql.map(connection, SET_BY_OWNER, row -> Map.entry(row.getString(1), row.getString(2)));
        for (String name : setup.names()) {
            String value = owners.get(name.toLowerCase(Locale.ROOT));
            restoring.add(
                    value == null
                            ? "RESET " + name
                            : "SELECT pg_catalog.set_config(%s, %s, false)"
                                    .formatted(Sql.literal(name), Sql.literal(value)));
        }
        setup.applyTo(connection);
    }

    /** Nobody must get a connection whose settings could not be put back. */
    private void orAbort(AutoCloseable puttingBack) {
        try {
            puttingBack.close();
        } catch (Exception e) {
            abort();
        }
    }
}

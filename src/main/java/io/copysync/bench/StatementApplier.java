package io.copysync.bench;

import static java.util.Objects.requireNonNull;

import io.copysync.bench.ScriptStep.Kind;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Writes through PreparedStatement, row by row or in batches. */
final class StatementApplier implements Applier {
    /** Bounds what the driver holds, however long a transaction is. */
    private static final int BATCH_ROWS = 10_000;

    private final Scratch scratch;
    private final Connection connection;
    private final Method method;
    private final Map<Kind, PreparedStatement> statements = new EnumMap<>(Kind.class);

    StatementApplier(Scratch scratch, Connection connection, Method method) throws SQLException {
        this.scratch = scratch;
        this.connection = connection;
        this.method = method;
        String table = scratch.quoted();
        String insert = "INSERT INTO " + table + " (version, amount, changed_at, note, id) VALUES (?, ?, ?, ?, ?)";
        String update = "UPDATE " + table + " SET version = ?, amount = ?, changed_at = ?, note = ? WHERE id = ?";
        String upsert = insert + " ON CONFLICT (id) DO UPDATE SET version = excluded.version, amount = excluded.amount,"
                + " changed_at = excluded.changed_at, note = excluded.note";
        statements.put(Kind.INSERT, connection.prepareStatement(method == Method.UPSERT ? upsert : insert));
        statements.put(Kind.UPDATE, connection.prepareStatement(method == Method.UPSERT ? upsert : update));
        statements.put(Kind.DELETE, connection.prepareStatement("DELETE FROM " + table + " WHERE id = ?"));
    }

    @Override
    public void apply(List<ScriptStep> transaction) throws SQLException {
        int written = 0;
        for (ScriptStep step : transaction) {
            PreparedStatement statement = bind(step);
            if (method == Method.STATEMENT) {
                statement.executeUpdate();
            } else {
                statement.addBatch();
                if (++written % BATCH_ROWS == 0) {
                    executeBatches();
                }
            }
        }
        executeBatches();
        connection.commit();
    }

    /** Inserts, then updates, then deletes: a script's steps allow that order, which gives the longest batches. */
    private void executeBatches() throws SQLException {
        for (PreparedStatement statement : statements.values()) {
            statement.executeBatch();
        }
    }

    private PreparedStatement bind(ScriptStep step) throws SQLException {
        PreparedStatement statement = requireNonNull(statements.get(step.kind()));
        int parameter = 1;
        if (step.kind() != Kind.DELETE) {
            Object[] values = scratch.values(step.id(), step.version());
            for (; parameter < values.length; parameter++) {
                statement.setObject(parameter, values[parameter]);
            }
        }
        statement.setLong(parameter, step.id());
        return statement;
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}

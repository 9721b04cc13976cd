package io.copysync.postgres;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Collects the statements of a transaction and sends them together, so that they cost one round trip. The server runs
 * them in order and skips all that follow a failure.
 */
public final class StatementQueue implements AutoCloseable {
    /**
     * The value of a statement's {@code $1}.
     *
     * @param type the OID of its type
     * @param value a {@code byte[]} in the type's binary form, or a {@code String} in its text form
     */
    public record Parameter(int type, Object value) {
        long maxBytes() {
            return value instanceof byte[] binary ? binary.length : 3L * ((String) value).length();
        }
    }

    /** A statement in the queue, and later its outcome. */
    public final class Queued {
        final String sql;
        final @Nullable Parameter parameter;
        final long planVersion;
        private boolean runsUserCode;
        private long rows = -1;

        private Queued(String sql, @Nullable Parameter parameter, long planVersion) {
            this.sql = sql;
            this.parameter = parameter;
            this.planVersion = planVersion;
        }

        /** Tells that the statement may run triggers, which can send any number of messages with RAISE INFO. */
        public void runsUserCode() {
            runsUserCode = true;
        }

        /** How many rows the statement changed or returned. This sends the queue if the statement is still in it. */
        public long rows() throws SQLException {
            if (rows < 0) {
                flush();
            }
            if (rows < 0) {
                throw new IllegalStateException("The statement failed or was discarded: " + sql);
            }
            return rows;
        }
    }

    /** What a socket's buffers surely hold. */
    private static final int BUFFERED_BYTES = 64_000;

    private final Connection connection;
    private final @Nullable DriverPipeline pipeline;
    private List<Queued> queued = new ArrayList<>();
    private Runnable beforeSending = () -> {};

    public StatementQueue(Connection connection) throws SQLException {
        this.connection = connection;
        this.pipeline = DriverPipeline.of(connection);
    }

    /** Whether statements may have a parameter. They may not where the driver is set to send only simple queries. */
    public boolean takesParameters() {
        return pipeline != null;
    }

    /** Queues exactly one statement. */
    public Queued add(String sql) {
        return add(new Queued(sql, null, 0));
    }

    /**
     * Queues a statement with a parameter. The server keeps its plan for later statements with the same text.
     *
     * @param planVersion when this differs from the last time, the statement is planned anew
     */
    public Queued add(String sql, Parameter parameter, long planVersion) {
        return add(new Queued(sql, parameter, planVersion));
    }

    /** Sets what may queue a last statement whenever some are about to be sent. */
    public void beforeSending(Runnable action) {
        beforeSending = action;
    }

    /** Whether this statement is the only one that waits. */
    public boolean holdsOnly(@Nullable Queued statement) {
        return queued.size() == 1 && queued.get(0).equals(statement);
    }

    /** Sends the statements that wait, and throws the first failure. */
    public void flush() throws SQLException {
        if (queued.isEmpty()) {
            return;
        }
        beforeSending.run();
        List<Queued> sent = queued;
        queued = new ArrayList<>();
        List<Long> counts = new ArrayList<>();
        for (int from = 0, to; from < sent.size(); from = to) {
            to = endOfRoundTrip(sent, from);
            counts.addAll(run(sent.subList(from, to)));
        }
        if (counts.size() != sent.size()) {
            throw new IllegalStateException(sent.size() + " statements had " + counts.size() + " results.");
        }
        for (int i = 0; i < sent.size(); i++) {
            sent.get(i).rows = counts.get(i);
        }
    }

    /** Drops the statements that wait. */
    public void discard() {
        queued.clear();
    }

    /** Drops the statements that were queued after this one and still wait. */
    public void discardAfter(Queued statement) {
        queued.subList(queued.indexOf(statement) + 1, queued.size()).clear();
    }

    /** Frees the kept plans. The driver tells the server so with the connection's next statement. */
    @Override
    public void close() {
        if (pipeline != null) {
            pipeline.close();
        }
    }

    /**
     * The driver reads nothing while it sends. A server that is blocked on its messages reads nothing either, so all
     * that follows a statement with triggers must fit into the buffers between them.
     */
    private static int endOfRoundTrip(List<Queued> statements, int from) {
        long bytes = 0;
        boolean serverMayBlock = false;
        for (int i = from; i < statements.size(); i++) {
            Queued statement = statements.get(i);
            if (serverMayBlock) {
                bytes += statement.sql.length() + (statement.parameter == null ? 0 : statement.parameter.maxBytes());
                if (bytes > BUFFERED_BYTES) {
                    return i;
                }
            }
            serverMayBlock |= statement.runsUserCode;
        }
        return statements.size();
    }

    private List<Long> run(List<Queued> statements) throws SQLException {
        if (pipeline == null || statements.stream().allMatch(statement -> statement.parameter == null)) {
            return Sql.executeAll(
                    connection,
                    statements.stream().map(statement -> statement.sql).collect(joining(";\n")));
        }
        try {
            return pipeline.run(statements);
        } catch (LinkageError e) {
            throw new NeedsAttentionException(
                    "The PostgreSQL driver on the class path does not fit: " + e + "\n" + PgDriver.versionAdvice(), e);
        }
    }

    private Queued add(Queued statement) {
        queued.add(statement);
        return statement;
    }
}

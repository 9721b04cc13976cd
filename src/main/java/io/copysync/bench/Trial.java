package io.copysync.bench;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.target.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.Callable;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;

/** Runs one script by one method on a fresh table, and counts its time only if the table is then right. */
record Trial(Scratch scratch, Settings settings, Dialect dialect, int connections, BooleanSupplier stopping) {
    record Outcome(double seconds, long tableBytes, OptionalLong logBytes) {}

    Outcome run(Method method, Script script, int transactionRows) throws SQLException {
        scratch.prepare(dialect, script);
        List<Applier> appliers = new ArrayList<>();
        ExecutorService threads = Executors.newFixedThreadPool(connections);
        try {
            List<Callable<Boolean>> shares = new ArrayList<>();
            for (int i = 0; i < connections; i++) {
                Applier applier = open(method, i, transactionRows);
                appliers.add(applier);
                List<ScriptStep> steps = script.share(i, connections);
                shares.add(() -> apply(applier, steps, transactionRows));
            }
            OptionalLong logBefore = dialect.logBytes(scratch.connection());
            long start = System.nanoTime();
            List<Future<Boolean>> ended = threads.invokeAll(shares);
            double seconds = (System.nanoTime() - start) / 1e9;
            for (Future<Boolean> share : ended) {
                if (!share.get()) {
                    throw new CancellationException();
                }
            }
            OptionalLong logged = dialect.logBytes(scratch.connection()).stream()
                    .map(after -> after - logBefore.orElseThrow())
                    .findAny();
            scratch.fault(script).ifPresent(fault -> {
                throw new NeedsAttentionException(
                        "The method " + method + " left a wrong table, so no time is reported: " + fault + ".");
            });
            return new Outcome(seconds, scratch.bytes(), logged);
        } catch (ExecutionException e) {
            if (e.getCause() instanceof SQLException cause) {
                throw Objects.requireNonNullElse(cause.getNextException(), cause);
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new CancellationException();
        } finally {
            threads.shutdown();
            appliers.forEach(Connections::discard);
        }
    }

    /** Returns false if it was stopped before the end. */
    private boolean apply(Applier applier, List<ScriptStep> steps, int transactionRows) throws SQLException {
        // A failed transaction must not keep its locks while the other connections go on.
        try {
            for (int from = 0; from < steps.size() && !stopping.getAsBoolean(); from += transactionRows) {
                applier.apply(steps.subList(from, Math.min(steps.size(), from + transactionRows)));
            }
            applier.finish();
            return !stopping.getAsBoolean();
        } catch (SQLException | RuntimeException e) {
            Connections.discard(applier);
            throw e;
        }
    }

    private Applier open(Method method, int number, int transactionRows) throws SQLException {
        if (method == Method.MERGE) {
            return new MergeApplier(
                    scratch,
                    settings.with(Keys.NAME.key(), "state_" + number)
                            .with(Keys.MAX_ROWS.key(), String.valueOf(transactionRows)));
        }
        Connection connection = scratch.connect(
                dialect, Map.of("reWriteBatchedInserts", String.valueOf(method == Method.REWRITTEN_BATCH)));
        try {
            Applier applier = method == Method.CSV_COPY || method == Method.BINARY_COPY
                    ? new CopyApplier(scratch, connection, dialect, method == Method.BINARY_COPY)
                    : new StatementApplier(scratch, connection, method);
            return connections > 1 && dialect.has(Dialect.Trait.TABLE_LOCKS)
                    ? lockingFirst(applier, connection)
                    : applier;
        } catch (SQLException e) {
            Connections.discard(connection);
            throw e;
        }
    }

    /** Two transactions that insert and then update would deadlock where an update locks the table. */
    private Applier lockingFirst(Applier applier, Connection connection) {
        return new Applier() {
            @Override
            public void apply(List<ScriptStep> transaction) throws SQLException {
                if (transaction.stream().anyMatch(step -> step.kind() != ScriptStep.Kind.INSERT)) {
                    Sql.execute(connection, "LOCK " + scratch.quoted() + " IN EXCLUSIVE MODE");
                }
                applier.apply(transaction);
            }

            @Override
            public void close() throws SQLException {
                applier.close();
            }
        };
    }
}

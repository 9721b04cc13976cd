package io.copysync.tryout;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.OperationKeys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.sync.SyncSupervisor;
import io.copysync.sync.SyncTimeouts;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetters;
import io.copysync.target.wiring.Engines;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Proves on a user's server that a sync works there. Each step edits the built-in data, lets a new sync catch up from
 * what the last one stored, and compares every row. It runs once.
 */
public final class Tryout {
    public enum Outcome {
        PASSED,
        FAILED,
        /** An earlier step failed, or the tryout was stopped. */
        SKIPPED
    }

    /** The result of one step. Its detail says what was seen, and holds no password. */
    public record Result(String step, Outcome outcome, String detail) {}

    private interface Step {
        /** Returns what it has proved, or throws why it could not. */
        String run() throws SQLException;
    }

    private static final int ROWS = 1000;
    private static final int TRANSACTION_ROWS = 100;
    /** A server that keeps failing is a result, so a tryout waits less long than a sync. */
    private static final SyncTimeouts TIMEOUTS = new SyncTimeouts(
            Duration.ofSeconds(10),
            Duration.ofSeconds(20),
            Duration.ofMillis(200),
            Duration.ofSeconds(2),
            SyncTimeouts.DEFAULT.heartbeat());

    private final TryoutSettings chosen;
    private final ServerUrl url;
    private final ScratchSchema scratch;
    private final Settings settings;
    private final Resources resources;
    private final BuiltInData data;
    private long nextId;
    private volatile @Nullable SyncSupervisor running;
    private volatile @Nullable CuttableConnections connections;
    private volatile boolean stopped;

    /** Connects to nothing yet. */
    public Tryout(Settings user) {
        this.chosen = new TryoutSettings(user);
        this.url = user.get(Keys.TARGET_URL);
        this.scratch = new ScratchSchema(url);
        this.settings = chosen.forSync(scratch.name());
        this.resources = Engines.newResources().keepingStateIn(scratch.name());
        this.data = new BuiltInData(scratch.name(), chosen.keyedTables());
        // A mistake in the URL is the user's, and no result.
        Connections.properties(url);
        Connections.jdbcUrl(url);
    }

    public String schema() {
        return scratch.name();
    }

    /** The settings in use that differ from the defaults, without the target's URL. */
    public Map<String, String> settings() {
        return chosen.used();
    }

    /** The keys of the storage settings that cannot apply to the built-in tables. */
    public List<String> untriedSettings() {
        return chosen.untried();
    }

    /** Runs the steps up to the first that fails, and then cleans up. Returns whether all have passed. */
    public boolean run(Consumer<Result> results) {
        Map<String, Step> steps = new LinkedHashMap<>();
        steps.put("connection", this::connection);
        steps.put("creation", this::creation);
        steps.put("inserts", this::inserts);
        steps.put("updates", this::updates);
        steps.put("deletes", this::deletes);
        steps.put("rejected row", this::rejectedRow);
        steps.put("schema change", this::schemaChange);
        steps.put("kill", this::kill);
        steps.put("second copy", this::secondCopy);
        steps.put("comparison", this::comparison);
        boolean passed = true;
        Result cleanUp;
        try {
            for (Map.Entry<String, Step> step : steps.entrySet()) {
                Result result = passed && !stopped ? attempt(step.getKey(), step.getValue()) : null;
                if (result == null || stopped) {
                    result = new Result(step.getKey(), Outcome.SKIPPED, passed ? "Stopped." : "");
                }
                passed = result.outcome() == Outcome.PASSED;
                results.accept(result);
            }
        } finally {
            cleanUp = attempt("clean-up", () -> scratch.drop() ? "Dropped the scratch schema." : "Nothing was made.");
        }
        results.accept(cleanUp);
        return passed && cleanUp.outcome() == Outcome.PASSED;
    }

    /** Makes {@link #run} leave its step and clean up. Any thread may call this. */
    public void stop() {
        stopped = true;
        CuttableConnections open = connections;
        if (open != null) {
            open.cut();
        }
    }

    private static Result attempt(String name, Step step) {
        try {
            return new Result(name, Outcome.PASSED, step.run());
        } catch (SQLException e) {
            return failed(name, SqlErrors.explain("Cannot use the target", e).getMessage());
        } catch (CopySyncException e) {
            return failed(name, e.getMessage());
        } catch (RuntimeException e) {
            StringWriter trace = new StringWriter();
            e.printStackTrace(new PrintWriter(trace));
            return failed(name, "Unexpected failure: " + trace);
        }
    }

    private static Result failed(String name, @Nullable String why) {
        return new Result(name, Outcome.FAILED, ServerUrl.hidePasswords(String.valueOf(why)));
    }

    private String connection() throws SQLException {
        try (Target target = Target.open(settings, resources);
                Connection connection = Connections.open(url)) {
            return "%s\nDialect %s. JDBC driver %s."
                    .formatted(
                            Sql.text(connection, "SELECT version()"),
                            target.dialect().name(),
                            connection.getMetaData().getDriverVersion());
        }
    }

    private String creation() throws SQLException {
        scratch.create();
        insertNew(ROWS);
        data.commit();
        return "Created %d tables, one without a key, and copied %s."
                .formatted(data.tables().size(), Quantities.count(syncAndCompare(), "row"));
    }

    private String inserts() throws SQLException {
        for (int i = 0; i < ROWS / TRANSACTION_ROWS; i++) {
            insertNew(TRANSACTION_ROWS);
            data.commit();
        }
        syncAndCompare();
        // A few rows may take another way to the server than many.
        insertNew(2);
        data.commit();
        syncAndCompare();
        return "A large batch and a small one.";
    }

    private String updates() throws SQLException {
        LongStream.range(0, ROWS).forEach(data::update);
        LongStream.range(0, TRANSACTION_ROWS).forEach(data::updateHit);
        data.commit();
        LongStream.range(0, TRANSACTION_ROWS).forEach(id -> data.move(id, nextId++));
        data.commit();
        syncAndCompare();
        data.move(ROWS - 1, -1);
        data.move(ROWS - 2, ROWS - 1);
        data.move(-1, ROWS - 2);
        data.commit();
        syncAndCompare();
        return "With omitted values, new keys and swapped keys.";
    }

    private String deletes() throws SQLException {
        LongStream.range(ROWS, 2 * ROWS).forEach(data::delete);
        data.commit();
        syncAndCompare();
        data.delete(ROWS - 1);
        data.truncateHits();
        insertNew(2);
        data.commit();
        syncAndCompare();
        return "By key, among equal rows, and by TRUNCATE.";
    }

    private String rejectedRow() throws SQLException {
        insertNew(TRANSACTION_ROWS);
        Map<Table, List<Row>> fitRows = data.rows();
        // This key's update omits no value.
        long unfit = -2;
        data.insertUnfit(unfit);
        data.commit();
        requireStopAt(unfit);
        Settings settingAside = settings.with(OperationKeys.ERROR_POLICY.key(), "dead-letter");
        sync(settingAside, null);
        scratch.requireRows(fitRows);
        requireDeadLetters(data.keyedTables().size());
        data.update(unfit);
        data.commit();
        sync(settingAside, null);
        scratch.requireRows(data.rows());
        requireDeadLetters(0);
        return "It stopped the sync, became a dead letter, and arrived once it was corrected.";
    }

    private String schemaChange() throws SQLException {
        data.addColumn();
        insertNew(TRANSACTION_ROWS);
        data.update(ROWS - 2);
        data.commit();
        syncAndCompare();
        return "Added a column with a default.";
    }

    /** Lets one commit of new rows pass, so that several writers are cut apart. One writer is cut in its second batch. */
    private String kill() throws SQLException {
        List<Table> tables = data.keyedTables();
        AtomicInteger batches = new AtomicInteger();
        Set<String> lost = ConcurrentHashMap.newKeySet();
        Set<String> older = scratch.keys(tables);
        CuttableConnections.CommitWatch watch = committing -> {
            Set<String> uncommitted = ScratchSchema.keys(committing, tables);
            // Under snapshot isolation, a transaction still sees the rows that a later one has deleted.
            uncommitted.removeAll(older);
            uncommitted.removeAll(scratch.keys(tables));
            return !uncommitted.isEmpty() && batches.incrementAndGet() == 2 && lost.addAll(uncommitted);
        };
        Map<Table, List<Row>> before = Map.of();
        for (int batch = 0; batch < 2 && lost.isEmpty(); batch++) {
            before = data.rows();
            insertNew(TRANSACTION_ROWS);
            LongStream.range(TRANSACTION_ROWS, 2 * TRANSACTION_ROWS).forEach(data::update);
            data.delete(2 * TRANSACTION_ROWS + batch);
            data.commit();
            sync(settings, watch);
        }
        if (lost.isEmpty()) {
            throw new NeedsAttentionException(
                    "No batch could be cut: its rows were visible before their commit, or never.");
        }
        if (!Collections.disjoint(lost, scratch.keys(tables))) {
            throw new NeedsAttentionException("The target has kept rows of a transaction that was never committed.");
        }
        scratch.requireRows(before);
        syncAndCompare();
        return "Cut all sessions with " + lost.size() + " new rows uncommitted. The next run applied each change once.";
    }

    private String secondCopy() throws SQLException {
        insertNew(TRANSACTION_ROWS);
        LongStream.range(3 * TRANSACTION_ROWS, 4 * TRANSACTION_ROWS).forEach(data::update);
        LongStream.range(4 * TRANSACTION_ROWS, 5 * TRANSACTION_ROWS).forEach(data::delete);
        data.commitUnlogged();
        syncAndCompare();
        return "Merged into tables that differed, as resync does.";
    }

    private String comparison() throws SQLException {
        return "After one more restart, all " + Quantities.count(syncAndCompare(), "row") + " are right.";
    }

    private void insertNew(int rows) {
        for (int i = 0; i < rows; i++) {
            data.insert(nextId++);
        }
    }

    private void requireStopAt(long id) {
        try {
            sync(settings.with(OperationKeys.ERROR_POLICY.key(), "stop"), null);
        } catch (NeedsAttentionException e) {
            if (String.valueOf(e.getMessage()).contains("(id=" + id + ")")) {
                return;
            }
            throw e;
        }
        throw new NeedsAttentionException("A value that is too long for its column did not stop the sync.");
    }

    private void requireDeadLetters(int expected) {
        try (Target target = Target.open(settings, resources);
                TargetSession session = target.session()) {
            long found = new DeadLetters(session).list(List.of()).count();
            if (found != expected) {
                throw new NeedsAttentionException(
                        "The target has " + Quantities.count(found, "dead letter") + " instead of " + expected + ".");
            }
        }
    }

    private int syncAndCompare() throws SQLException {
        sync(settings, null);
        return scratch.requireRows(data.rows());
    }

    /** Runs a new sync until it has caught up, or until its connections are cut. */
    private void sync(Settings given, CuttableConnections.@Nullable CommitWatch watch) {
        CuttableConnections own = new CuttableConnections(url, watch, this::stopSync);
        SyncSupervisor sync = new SyncSupervisor(
                given,
                resources.withDataSource(own.dataSource()),
                TIMEOUTS,
                rules -> new BuiltInSource(data, rules::includes));
        running = sync;
        connections = own;
        if (!stopped) {
            sync.runUntilCaughtUp();
        }
    }

    private void stopSync() {
        SyncSupervisor sync = running;
        if (sync != null) {
            sync.stop();
        }
    }
}

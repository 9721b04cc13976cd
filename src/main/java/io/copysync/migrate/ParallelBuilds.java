package io.copysync.migrate;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.SchemaDiff.Verb;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import io.copysync.support.Wait;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Builds indexes and constraints on connections of their own, in the order in which they are handed in. A step that would
 * only wait for a lock lets later ones pass.
 */
final class ParallelBuilds implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(ParallelBuilds.class);
    private static final Duration POLL = Duration.ofMillis(10);
    private static final Duration PROGRESS_INTERVAL = Duration.ofSeconds(10);

    /**
     * The server's own parallel workers slow builds down once every core has one. Its cores are known only if it runs on
     * this machine.
     */
    private static final String LIMIT_HELPERS = """
            SELECT set_config(name, least(setting::int, ?)::text, true) FROM pg_settings
            WHERE name = 'max_parallel_maintenance_workers' AND inet_server_addr() IS NOT DISTINCT FROM inet_client_addr()""";

    private final Target target;
    private final ExecutorService workers;
    private final BuildQueue<Build> queue;
    private final Map<TargetSession, String> running = new ConcurrentHashMap<>();
    private final Map<String, CompletableFuture<Optional<SQLException>>> builds = new ConcurrentHashMap<>();

    private record Build(Step step, SchemaDiff diff, CompletableFuture<Optional<SQLException>> refusal) {}

    ParallelBuilds(Settings settings, Resources resources) {
        this.target = Target.open(settings, resources.withRegistry(null));
        this.queue = new BuildQueue<>(settings.get(Keys.COPY_WORKERS));
        this.workers = Executors.newCachedThreadPool(Threads.named("copysync-build"));
    }

    /** Any thread may call this. */
    synchronized void start(List<Step> steps, SchemaDiff diff) {
        for (Step step : steps) {
            Build build = new Build(step, diff, new CompletableFuture<>());
            if (builds.putIfAbsent(step.id(), build.refusal()) == null) {
                queue.add(build, step.object().table(), step.object().partition(), sharesItsTable(step));
            }
        }
        dispatch();
    }

    /**
     * Waits for all that were started, unless the sync is told to stop.
     *
     * @return why the target has refused a step, by the step's id
     */
    Map<String, SQLException> await(BooleanSupplier stopping) {
        while (!Wait.atMost(PROGRESS_INTERVAL, POLL, () -> done() >= builds.size() || stopping.getAsBoolean())) {
            LOG.info(
                    "Built {} of {} indexes and constraints. Building: {}",
                    done(),
                    builds.size(),
                    Quantities.names(running.values()));
        }
        if (done() < builds.size()) {
            return Map.of();
        }
        Map<String, SQLException> refusals = new HashMap<>();
        builds.forEach((id, build) -> Threads.await("A build", build).ifPresent(refusal -> refusals.put(id, refusal)));
        if (builds.size() > refusals.size()) {
            LOG.info(
                    "Built {} in the target: {}",
                    Quantities.count(builds.size() - refusals.size(), "object"),
                    Quantities.names(builds.keySet().stream()
                            .filter(id -> !refusals.containsKey(id))
                            .sorted()
                            .toList()));
        }
        builds.clear();
        return refusals;
    }

    /** Abandons the builds that are running. */
    @Override
    public void close() {
        synchronized (this) {
            workers.shutdownNow();
        }
        running.keySet().forEach(TargetSession::abort);
        target.close();
    }

    private long done() {
        return builds.values().stream().filter(CompletableFuture::isDone).count();
    }

    /** CREATE INDEX admits other such statements. ALTER TABLE does not. */
    private static boolean sharesItsTable(Step step) {
        return step.verb() == Verb.CREATE && SchemaObject.isIndex(step.id());
    }

    private synchronized void dispatch() {
        if (workers.isShutdown()) {
            return;
        }
        List<Build> startable = queue.takeStartable();
        int helpers = Math.max(0, Runtime.getRuntime().availableProcessors() / Math.max(1, queue.running()) - 1);
        for (Build build : startable) {
            workers.execute(() -> {
                try {
                    build.refusal().complete(run(build, helpers));
                } catch (RuntimeException | Error e) {
                    build.refusal().completeExceptionally(e);
                } finally {
                    ended(build);
                }
            });
        }
    }

    private synchronized void ended(Build build) {
        queue.ended(build);
        dispatch();
    }

    private Optional<SQLException> run(Build build, int helpers) {
        try (TargetSession session = target.session()) {
            running.put(session, build.step().id());
            try {
                return new StepRunner(session, build.diff()).run(build.step(), () -> {
                    if (MigrationCheck.isPostgres(session.dialect())) {
                        Sql.exists(session.connection(), LIMIT_HELPERS, helpers);
                    }
                });
            } finally {
                running.remove(session);
            }
        }
    }
}

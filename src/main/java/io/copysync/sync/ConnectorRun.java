package io.copysync.sync;

import static java.util.Objects.requireNonNull;

import io.copysync.config.DebeziumKeys;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.pipeline.Pipeline;
import io.copysync.postgres.Connections;
import io.copysync.shape.ShapeRules;
import io.copysync.source.debezium.ConnectorStream;
import io.copysync.source.debezium.DebeziumVersion;
import io.copysync.state.LastStop;
import io.copysync.state.TableStateStore;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.context.SyncSignals;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.load.SnapshotLoader;
import io.copysync.target.schema.TargetTable;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A sync from a Debezium connector that copysync has no source of its own for, and whose catalog it cannot read. */
final class ConnectorRun implements Run {
    private final SyncContext context;
    private final SyncSignals signals;
    private final Deque<AutoCloseable> opened = new ArrayDeque<>();
    private final Pipeline pipeline;
    private volatile @Nullable ConnectorStream stream;

    /** Connects, takes the name and starts the connector. */
    ConnectorRun(SyncContext context) {
        Settings settings = context.settings();
        DebeziumVersion.requireConnector(
                settings.each(DebeziumKeys.PASS_THROUGH).getOrDefault("connector.class", ""));
        this.context = context;
        this.signals = context.signals();
        ShapeRules rules = new ShapeRules(settings);
        try {
            Target target = Target.open(settings, context.resources());
            opened.push(target);
            this.pipeline =
                    Pipeline.open(target, context.meters(), new Pipeline.Owner(signals::stopping, this::stored));
            opened.push(pipeline);
            try (TargetSession session = target.session()) {
                session.run(TableStateStore.STORING, () -> LastStop.clear(session));
            }
            stream = new ConnectorStream(settings, pipeline, table -> holdsRows(target, rules.name(table)));
            opened.push(stream);
        } catch (RuntimeException | Error e) {
            opened.forEach(Connections::discard);
            throw e;
        }
    }

    @Override
    public void run() {
        ConnectorStream records = requireNonNull(stream);
        Instant asked = Instant.now();
        while (!pipeline.stopping()) {
            asked = signals.takeNewWaiters() ? Instant.now() : asked;
            records.poll();
            if (signals.awaited() && records.hasPassed(asked)) {
                pipeline.flush();
                context.meters().lagClock().caughtUp();
                signals.caughtUp(List.of());
            }
        }
        pipeline.flush();
    }

    @Override
    public void close() {
        opened.forEach(Connections::discard);
    }

    private void stored(Map<String, String> positions) {
        requireNonNull(stream).acknowledge(positions);
        context.progressed();
    }

    private static boolean holdsRows(Target target, TableName table) {
        try (TargetSession session = target.session()) {
            return session.call("Cannot read the target's table " + table, () -> {
                Optional<TargetTable> found = session.table(table);
                return found.isPresent() && !SnapshotLoader.isEmpty(session, found.get());
            });
        }
    }
}

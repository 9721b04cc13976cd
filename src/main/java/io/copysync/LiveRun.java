package io.copysync;

import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.state.TableStateStore;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.verify.Audit;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** The sync of a live source, as a program sees it. */
final class LiveRun implements SyncWork {
    private final SyncSupervisor supervisor;
    private final Runnable work;
    private final Settings settings;
    private final Resources resources;

    LiveRun(SyncSupervisor supervisor, Settings settings, Resources resources) {
        this.supervisor = supervisor;
        this.work = Audit.around(supervisor, settings, resources);
        this.settings = settings;
        this.resources = resources;
    }

    @Override
    public void run() {
        work.run();
    }

    @Override
    public CompletableFuture<Void> catchUp() {
        return supervisor.catchUp();
    }

    @Override
    public Report report() {
        return new Report(supervisor.meters(), 0);
    }

    @Override
    public Sync.State state() {
        if (supervisor.health().isConnected()) {
            return Sync.State.RUNNING;
        }
        return supervisor.health().failure().isPresent() ? Sync.State.RETRYING : Sync.State.STARTING;
    }

    /** Reads the stored states, since the sync's own view of them may be some seconds old. */
    @Override
    public Map<TableName, Sync.TableState> tables() {
        try (Target target = Target.open(settings, resources.withRegistry(null));
                TargetSession session = target.session()) {
            Map<TableName, Sync.TableState> tables = new HashMap<>();
            TableStateStore store = new TableStateStore(session);
            if (!session.call(TableStateStore.READING, store::exists)) {
                return Map.of();
            }
            session.call(TableStateStore.READING, store::tables).values().stream()
                    .filter(table -> !table.isGone())
                    .forEach(table -> tables.put(
                            table.source(),
                            table.isCopying()
                                    ? Sync.TableState.COPYING
                                    : table.isPending() ? Sync.TableState.PENDING : Sync.TableState.STREAMING));
            return Map.copyOf(tables);
        }
    }

    @Override
    public void stop() {
        supervisor.stop();
    }
}

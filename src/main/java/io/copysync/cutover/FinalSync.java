package io.copysync.cutover;

import io.copysync.config.Settings;
import io.copysync.cutover.gate.CutoverGate;
import io.copysync.hook.RunHook;
import io.copysync.migrate.MigrationCheck;
import io.copysync.migrate.MigrationHook;
import io.copysync.migrate.SchemaFollower;
import io.copysync.migrate.postgres.SourceDump;
import io.copysync.shape.TablePlan;
import io.copysync.sync.SteppedSync;
import io.copysync.target.TargetSession;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The sync as its cutover drives it, with the hooks of its latest run at hand. */
final class FinalSync implements AutoCloseable {
    private final SteppedSync sync;
    private @Nullable MigrationHook migration;

    FinalSync(Settings settings, SourceDump dump) {
        this.sync = new SteppedSync(settings, scope -> {
            RunHook gate = CutoverGate.forCutover(scope);
            migration = MigrationCheck.isWanted(settings) ? new MigrationHook(scope, dump) : null;
            return migration == null ? List.of(gate) : List.of(gate, migration);
        });
    }

    /** See {@link SteppedSync#catchUp}. It also builds what need not wait for the cutover. */
    boolean catchUp() {
        return sync.catchUp();
    }

    List<TablePlan> plans() {
        return sync.plans();
    }

    Set<String> writtenSince(TargetSession session) {
        return sync.writtenSince(session);
    }

    /** Empty unless {@code target.objects} asks for more than keys. */
    Optional<SchemaFollower> objects() {
        return Optional.ofNullable(migration).map(MigrationHook::follower);
    }

    @Override
    public void close() {
        sync.close();
    }
}

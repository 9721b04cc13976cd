package io.copysync.sync.wiring;

import io.copysync.config.Settings;
import io.copysync.cutover.gate.CutoverGate;
import io.copysync.cutover.gate.CutoverState;
import io.copysync.hook.RunHook;
import io.copysync.hook.SyncEnd;
import io.copysync.migrate.MigrationCheck;
import io.copysync.migrate.MigrationHook;
import io.copysync.migrate.postgres.SourceDump;
import io.copysync.target.TargetSession;
import java.util.List;
import java.util.Optional;

/** The features that take part in a live sync's runs. */
public final class RunHooks {
    private RunHooks() {}

    public static List<RunHook> of(RunHook.Scope scope) {
        Settings settings = scope.session().settings();
        RunHook gate = CutoverGate.forService(scope);
        return MigrationCheck.isWanted(settings)
                ? List.of(gate, new MigrationHook(scope, new SourceDump(settings)))
                : List.of(gate);
    }

    /** Tells a command whether one of them has ended the sync for good. */
    public static Optional<SyncEnd> endOf(TargetSession session) {
        return new CutoverState(session).end();
    }
}

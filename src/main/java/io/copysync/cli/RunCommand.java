package io.copysync.cli;

import io.copysync.config.IdleSettings;
import io.copysync.config.OperationKeys;
import io.copysync.config.Settings;
import io.copysync.monitor.Monitor;
import io.copysync.pipeline.Meters;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.Resources;
import io.copysync.target.wiring.Engines;
import io.copysync.verify.Audit;
import java.util.concurrent.Callable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
        name = "run",
        description = "Copies the source's rows to the target, then keeps them equal.",
        footer = {
            "  copysync run --source postgresql://app@db/shop \\",
            "      --target postgresql://app@dw/warehouse",
            "  copysync run -c shop.yaml --until-caught-up --set tables.include=orders"
        })
final class RunCommand implements Callable<Integer> {
    @Mixin
    private SettingsOptions options;

    @Mixin
    private LoosenOption loosen;

    @Option(
            names = "--until-caught-up",
            description = "Exit once all that was committed before the start is in the target.")
    private boolean untilCaughtUp;

    @Override
    public Integer call() {
        Settings settings = loosen.applyTo(options.settings());
        IdleSettings.warn(settings, IdleSettings.Job.SYNC);
        if (settings.find(OperationKeys.HTTP_PORT).isEmpty()) {
            Resources resources = Engines.newResources();
            run(new SyncSupervisor(settings, resources), settings, resources);
        } else {
            try (Monitor monitor = new Monitor(settings)) {
                Resources resources = Engines.newResources().withRegistry(monitor.registry());
                SyncSupervisor sync = new SyncSupervisor(settings, resources);
                monitor.show(sync);
                run(sync, settings, resources);
            }
        }
        return 0;
    }

    private void run(SyncSupervisor sync, Settings settings, Resources resources) {
        Shutdown.onSignal(sync::stop);
        if (untilCaughtUp) {
            sync.runUntilCaughtUp();
        } else {
            Audit.around(sync, settings, resources).run();
        }
        Meters meters = sync.meters();
        LoggerFactory.getLogger(RunCommand.class)
                .info(
                        "Done: {} rows copied, {} changes read, {} rows written",
                        meters.rowsCopied(),
                        meters.changesRead(),
                        meters.rowsWritten());
    }
}

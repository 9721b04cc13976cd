package io.copysync.cli;

import io.copysync.admin.Resync;
import io.copysync.target.wiring.Engines;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(
        name = "resync",
        description = "Copies tables again, also beside a running sync. Readers never see them empty.",
        footer = {"  copysync resync -c shop.yaml public.orders"})
final class ResyncCommand implements Callable<Integer> {
    @Mixin
    private SettingsOptions options;

    @Mixin
    private LoosenOption loosen;

    @Parameters(
            paramLabel = "TABLE",
            description = "Source tables, as in tables.include. None means all, which also mends a gap in the log.")
    private List<String> tables = new ArrayList<>();

    @Override
    public Integer call() {
        Resync resync = new Resync(loosen.applyTo(options.settings()), Engines.newResources());
        Shutdown.onSignal(resync::stop);
        resync.run(tables);
        return 0;
    }
}

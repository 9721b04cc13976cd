package io.copysync.cli;

import io.copysync.source.changelog.LogInput;
import java.io.Console;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarBuilder;
import me.tongfei.progressbar.ProgressBarStyle;

/** Shows on a terminal how much of a log has been read. */
final class ReplayProgress {
    private static final int TICK_MILLIS = 200;

    private ReplayProgress() {}

    static <T> T show(LogInput log, Supplier<T> replay) {
        if (!onTerminal()) {
            return replay.get();
        }
        ScheduledExecutorService ticks = Executors.newSingleThreadScheduledExecutor();
        try (ProgressBar bar = new ProgressBarBuilder()
                .setTaskName(log.name())
                .setInitialMax(log.size())
                .setUnit(" MB", 1 << 20)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(TICK_MILLIS)
                .showSpeed()
                .build()) {
            Future<?> ticking =
                    ticks.scheduleAtFixedRate(() -> bar.stepTo(log.bytesRead()), 0, TICK_MILLIS, TimeUnit.MILLISECONDS);
            T result = replay.get();
            ticking.cancel(false);
            bar.stepTo(log.bytesRead());
            return result;
        } finally {
            ticks.shutdownNow();
        }
    }

    /** From Java 22 there may be a console without a terminal, and a method that tells. */
    @SuppressWarnings("SystemConsoleNull")
    static boolean onTerminal() {
        Console console = System.console();
        try {
            return console != null
                    && (boolean) Console.class.getMethod("isTerminal").invoke(console);
        } catch (ReflectiveOperationException e) {
            return true;
        }
    }
}

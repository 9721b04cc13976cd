package io.copysync.cli;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntSupplier;
import org.jspecify.annotations.Nullable;

/** Lets a command finish its batch on SIGTERM or Ctrl-C, and the process end with the command's own exit code. */
final class Shutdown {
    private static final Duration PATIENCE = Duration.ofSeconds(30);
    private static final AtomicReference<@Nullable Runnable> STOP = new AtomicReference<>();

    private static volatile boolean signalled;
    private static volatile int unfinishedExitCode;

    private Shutdown() {}

    /** Sets what a signal calls. Without it, a signal ends the process at once. */
    static void onSignal(Runnable stop) {
        onSignal(stop, 0);
    }

    /** Sets what a signal calls, and the exit code for a command that the signal keeps from returning. */
    static void onSignal(Runnable stop, int unfinished) {
        unfinishedExitCode = unfinished;
        STOP.set(stop);
    }

    /** Whether the command started a job, as a call for help does not, and no signal cut that job short. */
    static boolean jobRanToItsEnd() {
        return STOP.get() != null && !signalled;
    }

    static void exit(IntSupplier command) {
        CompletableFuture<Integer> exitCode = new CompletableFuture<>();
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            Runnable stop = STOP.get();
            if (stop != null && !exitCode.isDone()) {
                signalled = true;
                stop.run();
                // A batch that is still open after this long rolls back, and the next start repeats it.
                Runtime.getRuntime()
                        .halt(exitCode.completeOnTimeout(unfinishedExitCode, PATIENCE.toSeconds(), TimeUnit.SECONDS)
                                .join());
            }
        }));
        int code = 4;
        try {
            code = command.getAsInt();
        } catch (Error e) {
            System.err.println("Unexpected failure: " + e);
        } finally {
            exitCode.complete(code);
        }
        System.exit(code);
    }
}

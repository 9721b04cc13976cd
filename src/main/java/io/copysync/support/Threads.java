package io.copysync.support;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Starts and awaits the sync's threads. */
public final class Threads {
    private Threads() {}

    public static Thread start(String name, Runnable work) {
        Thread thread = named(name).newThread(work);
        thread.start();
        return thread;
    }

    /** Computes a result on a thread of its own. */
    public static <T> CompletableFuture<T> supply(String name, Supplier<T> work) {
        return CompletableFuture.supplyAsync(work, task -> start(name, task));
    }

    /** Waits for a result, or throws the {@link #failure} of the work that has this subject. */
    public static <T> T await(String subject, CompletableFuture<T> result) {
        try {
            return result.join();
        } catch (CompletionException e) {
            throw failure(subject, requireNonNull(e.getCause()));
        }
    }

    /** Makes daemon threads, which do not keep an embedding program alive. */
    public static ThreadFactory named(String name) {
        return work -> {
            Thread thread = new Thread(work, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    public static boolean endsWithin(Thread thread, Duration time) {
        try {
            thread.join(time.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return !thread.isAlive();
    }

    /** Waits for a latch, and tells whether it has opened. An interrupt counts as that, and is kept for the caller. */
    public static boolean opensWithin(CountDownLatch latch, Duration time) {
        try {
            return latch.await(time.toMillis(), TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return true;
        }
    }

    /**
     * Turns whatever ended a thread's work into the exception that reports it. An {@link Error} would come again after a
     * retry, so it needs a person.
     *
     * @param subject starts the message: "The copy"
     */
    public static RuntimeException failure(String subject, Throwable cause) {
        if (cause instanceof RuntimeException known) {
            return known;
        }
        String fix = "";
        if (cause instanceof OutOfMemoryError) {
            fix = "\nGive Java a larger heap with -Xmx, or write smaller batches:  --set batch.max-bytes=8MB";
        } else if (cause instanceof LinkageError) {
            fix =
                    "\nA library is missing from the class path, or has another version. docs/embedding.md lists what each source needs.";
        }
        return new NeedsAttentionException(subject + " failed: " + cause + fix, cause);
    }

    /** Waits for a thread that has been told to end. An interrupt is kept for the caller. */
    public static void join(Thread thread) {
        boolean interrupted = false;
        while (thread.isAlive()) {
            try {
                thread.join();
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}

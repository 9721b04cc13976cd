package io.copysync;

import io.copysync.event.TableName;
import io.copysync.source.Source;
import io.copysync.support.Threads;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One run of a program's own source into a writer, which it closes. */
final class SourceRun implements SyncWork {
    private final Source source;
    private final ChangeWriter writer;
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private @Nullable Thread reader;
    private volatile boolean stopping;

    SourceRun(Source source, ChangeWriter writer) {
        this.source = source;
        this.writer = writer;
    }

    @Override
    public void run() {
        try (writer) {
            read();
        } catch (RuntimeException | Error e) {
            RuntimeException failure = Threads.failure("The sync", e);
            ended.completeExceptionally(failure);
            throw failure;
        }
        if (stopping) {
            ended.completeExceptionally(new TransientException("The sync was stopped before it had caught up."));
        }
        ended.complete(null);
    }

    /** Completes when the source has returned and its changes are durable. */
    @Override
    public CompletableFuture<Void> catchUp() {
        return ended;
    }

    @Override
    public Report report() {
        return writer.report();
    }

    @Override
    public Sync.State state() {
        return Sync.State.RUNNING;
    }

    @Override
    public Map<TableName, Sync.TableState> tables() {
        return Map.of();
    }

    /** Interrupts the source, but never the writing of what it has committed. */
    @Override
    public synchronized void stop() {
        stopping = true;
        if (reader != null) {
            reader.interrupt();
        }
    }

    private void read() {
        setReading(true);
        try {
            source.read(writer);
        } catch (InterruptedException | TransientException e) {
            boolean interrupted = e instanceof InterruptedException || e.getCause() instanceof InterruptedException;
            if (!(stopping && interrupted)) {
                throw failure(e);
            }
        } catch (Exception | Error e) {
            throw failure(e);
        } finally {
            setReading(false);
        }
    }

    private synchronized void setReading(boolean reading) {
        reader = reading ? Thread.currentThread() : null;
        if (reading && stopping) {
            Thread.currentThread().interrupt();
        } else {
            boolean unused = Thread.interrupted();
        }
    }

    private static RuntimeException failure(Throwable cause) {
        return cause instanceof RuntimeException known
                ? known
                : new TransientException("The source failed: " + cause, cause);
    }
}

package io.copysync.pipeline;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.merge.Folded;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Counts what a sync does, for its report and for Micrometer. Safe for any thread. */
public final class Meters {
    private final MeterRegistry registry;
    private final Tags tags;
    private final AtomicLong changesRead = new AtomicLong();
    private final AtomicLong rowsWritten = new AtomicLong();
    private final AtomicLong rowsCopied = new AtomicLong();
    private final AtomicLong lagMillis = new AtomicLong();

    Meters(Settings settings, @Nullable MeterRegistry lent) {
        this.registry = lent == null ? new SimpleMeterRegistry() : lent;
        this.tags = Tags.of("sync", settings.get(Keys.NAME));
    }

    public long changesRead() {
        return changesRead.get();
    }

    /** Rows inserted, updated or deleted after merging, without those of copies. */
    public long rowsWritten() {
        return rowsWritten.get();
    }

    public long rowsCopied() {
        return rowsCopied.get();
    }

    /** From the source's commit to the target's, for the last batch. */
    public Duration lag() {
        return Duration.ofMillis(lagMillis.get());
    }

    void read(int changes) {
        if (changes > 0) {
            changesRead.addAndGet(changes);
            registry.counter("copysync.changes.read", tags).increment(changes);
            registry.summary("copysync.batch.size", tags).record(changes);
        }
    }

    void written(Folded folded) {
        TableName table = folded.table().name();
        rowsWritten.addAndGet(count(table, "insert", folded.inserts().size())
                + count(
                        table,
                        "update",
                        folded.updates().size() + folded.moves().size())
                + count(table, "delete", folded.deletes().size()));
    }

    void copied(TableName table, int rows) {
        rowsCopied.addAndGet(count(table, "copy", rows));
    }

    void took(String stage, long nanos) {
        registry.timer("copysync.stage.time", tags.and("stage", stage)).record(Duration.ofNanos(nanos));
    }

    void committed(long sourceTime) {
        lagMillis.set(sourceTime == 0 ? 0 : Math.max(0, System.currentTimeMillis() - sourceTime));
    }

    void retried() {
        registry.counter("copysync.retries", tags).increment();
    }

    private long count(TableName table, String operation, int rows) {
        if (rows > 0) {
            registry.counter("copysync.rows.written", tags.and("table", table.toString(), "operation", operation))
                    .increment(rows);
        }
        return rows;
    }
}

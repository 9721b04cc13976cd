package io.copysync.pipeline;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.TableShare;
import io.copysync.merge.Folded;
import io.copysync.state.Heartbeat;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Counts what a sync does, for its reports and, if there is a registry, for Micrometer. Safe for any thread. */
public final class Meters {
    /** Every meter that a sync publishes. */
    public enum Meter {
        CHANGES_READ("Changes taken from the source"),
        ROWS_WRITTEN("Rows written after merging"),
        MERGE_RATIO("Changes read per row written"),
        BATCH_SIZE("Changes per batch"),
        STAGE_TIME("Time per batch in the target"),
        LAG_SECONDS("From the source's commit to the target's"),
        LAG_BYTES("Source log after the checkpoint"),
        SOURCE_RETAINED_BYTES("Log that the source keeps for this sync"),
        RETRIES("Attempts that failed and were repeated"),
        DEAD_LETTERS("Changes that are set aside"),
        TABLES_PENDING("Tables that cannot be synced until a person acts"),
        TABLES_COPYING("Tables that are being copied");

        final String id = "copysync." + name().toLowerCase(Locale.ROOT).replace('_', '.');
        final String help;

        Meter(String help) {
            this.help = help;
        }
    }

    /** What was written to one table since the start. */
    public record Written(long inserted, long updated, long deleted, long copied) {
        public static final Written NONE = new Written(0, 0, 0, 0);

        private Written plus(Written more) {
            return new Written(
                    inserted + more.inserted, updated + more.updated, deleted + more.deleted, copied + more.copied);
        }
    }

    private final @Nullable MeterRegistry registry;
    private final String name;
    private final AtomicLong changesRead = new AtomicLong();
    private final AtomicLong rowsWritten = new AtomicLong();
    private final AtomicLong rowsCopied = new AtomicLong();
    private final AtomicLong retries = new AtomicLong();
    private final Map<TableShare, Written> tables = new ConcurrentHashMap<>();
    private final Map<String, Heartbeat.Progress> copies = new ConcurrentHashMap<>();
    private final LagClock lagClock = new LagClock(System::currentTimeMillis);

    public Meters(Settings settings, @Nullable MeterRegistry registry) {
        this.registry = registry;
        this.name = settings.get(Keys.NAME);
        if (registry != null) {
            count(Meter.CHANGES_READ, 0);
            count(Meter.RETRIES, 0);
            gauge(Meter.MERGE_RATIO, this::mergeRatio);
            gauge(Meter.LAG_SECONDS, () -> lag().toMillis() / 1000.0);
        }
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

    public long retries() {
        return retries.get();
    }

    /** Changes read per row written; 1 before the first. */
    public double mergeRatio() {
        return rowsWritten() == 0 ? 1 : (double) changesRead() / rowsWritten();
    }

    public Written written(TableShare target) {
        return tables.getOrDefault(target, Written.NONE);
    }

    public Duration lag() {
        return lagClock.lag();
    }

    public LagClock lagClock() {
        return lagClock;
    }

    /** The progress of each table that is being copied, by its target name. */
    public Map<String, Heartbeat.Progress> copies() {
        return Map.copyOf(copies);
    }

    void read(int changes) {
        lagClock.writeStarts();
        changesRead.addAndGet(changes);
        if (registry != null && changes > 0) {
            count(Meter.CHANGES_READ, changes);
            DistributionSummary.builder(Meter.BATCH_SIZE.id)
                    .description(Meter.BATCH_SIZE.help)
                    .tags(tags())
                    .register(registry)
                    .record(changes);
        }
    }

    void written(Folded folded) {
        TableShare table = folded.table().share();
        Written rows = new Written(
                count(table, "insert", folded.inserts().size()),
                count(table, "update", folded.updates().size() + folded.moves().size()),
                count(table, "delete", folded.deletes().size()),
                0);
        tables.merge(table, rows, Written::plus);
        rowsWritten.addAndGet(rows.inserted + rows.updated + rows.deleted);
    }

    public void copyStarts(TableShare table, long expected) {
        copies.put(table.toString(), new Heartbeat.Progress(0, expected));
    }

    public void copied(TableShare table, int rows) {
        rowsCopied.addAndGet(count(table, "copy", rows));
        tables.merge(table, new Written(0, 0, 0, rows), Written::plus);
        copies.computeIfPresent(
                table.toString(), (same, sofar) -> new Heartbeat.Progress(sofar.rows() + rows, sofar.expected()));
    }

    public void copyEnds(TableShare table) {
        copies.remove(table.toString());
    }

    void took(String stage, long nanos) {
        if (registry != null) {
            Timer.builder(Meter.STAGE_TIME.id)
                    .description(Meter.STAGE_TIME.help)
                    .tags(tags().and("stage", stage))
                    .register(registry)
                    .record(Duration.ofNanos(nanos));
        }
    }

    void committed(long sourceTime) {
        lagClock.committed(sourceTime);
    }

    public void retried() {
        lagClock.failed();
        retries.incrementAndGet();
        count(Meter.RETRIES, 1);
    }

    /** Publishes a gauge. It takes the place of an earlier sync's gauge, which a lent registry may still have. */
    public void gauge(Meter meter, Supplier<Number> value) {
        if (registry != null) {
            registry.find(meter.id).tags(tags()).gauges().forEach(registry::remove);
            Gauge.builder(meter.id, value).description(meter.help).tags(tags()).register(registry);
        }
    }

    private long count(TableShare table, String operation, int rows) {
        if (rows > 0) {
            count(Meter.ROWS_WRITTEN, rows, "table", table.table().toString(), "operation", operation);
        }
        return rows;
    }

    private void count(Meter meter, long more, String... tags) {
        if (registry != null) {
            Counter.builder(meter.id)
                    .description(meter.help)
                    .tags(tags().and(tags))
                    .register(registry)
                    .increment((double) more);
        }
    }

    private Tags tags() {
        return Tags.of("sync", name);
    }
}

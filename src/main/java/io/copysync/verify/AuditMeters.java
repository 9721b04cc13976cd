package io.copysync.verify;

import io.copysync.event.TableShare;
import io.copysync.state.AuditResult;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import java.util.Map;
import java.util.function.ToLongFunction;

/** Publishes the audit's results, with one series per table. */
final class AuditMeters {
    private final MultiGauge equalAt;
    private final MultiGauge differingRows;
    private final Counter repairs;

    AuditMeters(MeterRegistry registry, String sync) {
        Tags tags = Tags.of("sync", sync);
        this.equalAt = MultiGauge.builder("copysync.audit.equal.timestamp.seconds")
                .description("When the table was last proved equal; 0 if never")
                .tags(tags)
                .register(registry);
        this.differingRows = MultiGauge.builder("copysync.audit.differing.rows")
                .description("Rows that differed at the table's last comparison")
                .tags(tags)
                .register(registry);
        this.repairs = Counter.builder("copysync.audit.repairs")
                .description("Copies that the audit has asked for")
                .tags(tags)
                .register(registry);
    }

    /** Replaces all series with these, which are by target name. */
    void show(Map<TableShare, AuditResult> results) {
        show(equalAt, results, result -> result.equalAt() == null ? 0 : result.equalAt());
        show(differingRows, results, AuditResult::differingRows);
    }

    void repairAsked() {
        repairs.increment();
    }

    private static void show(
            MultiGauge gauge, Map<TableShare, AuditResult> results, ToLongFunction<AuditResult> value) {
        gauge.register(
                results.entrySet().stream()
                        .<MultiGauge.Row<?>>map(table -> MultiGauge.Row.of(
                                Tags.of("table", table.getKey().toString()), value.applyAsLong(table.getValue())))
                        .toList(),
                true);
    }
}

package io.copysync.snapshot;

import io.copysync.event.TableName;
import io.copysync.pipeline.Meters;
import io.copysync.pipeline.Quantities;
import io.copysync.source.live.Snapshot;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Reports how far a copy has come, to the log and to the meters. Safe for any thread. */
final class SnapshotProgress {
    private static final Logger LOG = LoggerFactory.getLogger(SnapshotProgress.class);

    private final Meters meters;
    private final Snapshot snapshot;
    private final Runnable tableCopied;
    private final long expected;
    private final long copiedBefore;
    private final long start = System.nanoTime();

    /** Logs one line for each reason why tables are copied. */
    SnapshotProgress(Meters meters, Snapshot snapshot, List<TableBinding> tables, Runnable tableCopied) {
        this.meters = meters;
        this.snapshot = snapshot;
        this.tableCopied = tableCopied;
        this.expected = tables.stream()
                .mapToLong(table -> snapshot.estimateRows(table.source()))
                .sum();
        this.copiedBefore = meters.rowsCopied();
        Map<String, List<TableName>> byReason = new LinkedHashMap<>();
        for (TableBinding table : tables) {
            byReason.computeIfAbsent(table.state().phase().detail(), reason -> new ArrayList<>())
                    .add(table.source().table().name());
            starts(table);
        }
        byReason.forEach((reason, names) -> LOG.info("Copying {}: {}", Quantities.names(names), reason));
    }

    /** Starts to count a table's rows, or starts again. */
    void starts(TableBinding table) {
        meters.copyStarts(table.share(), snapshot.estimateRows(table.source()));
    }

    void copied(TableBinding table, int rows) {
        meters.copied(table.share(), rows);
    }

    void ends(TableBinding table) {
        meters.copyEnds(table.share());
        tableCopied.run();
    }

    void log() {
        long rows = meters.rowsCopied() - copiedBefore;
        long seconds = TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start);
        String left = rows > 0 && rows < expected ? ", about " + seconds * (expected - rows) / rows + " s left" : "";
        LOG.info("Copied {} of about {} rows{}", rows, Math.max(rows, expected), left);
    }
}

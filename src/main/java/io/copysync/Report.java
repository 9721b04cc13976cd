package io.copysync;

import io.copysync.pipeline.Meters;
import java.time.Duration;

/** What a sync, a replay or a writer had done at one moment. Immutable. */
public final class Report {
    private final long changesRead;
    private final long rowsWritten;
    private final long rowsCopied;
    private final long recordsSkipped;
    private final Duration lag;

    Report(Meters meters, long recordsSkipped) {
        this.changesRead = meters.changesRead();
        this.rowsWritten = meters.rowsWritten();
        this.rowsCopied = meters.rowsCopied();
        this.recordsSkipped = recordsSkipped;
        this.lag = meters.lag();
    }

    /** Inserts, updates, deletes and truncates, before those of one row were merged. */
    public long changesRead() {
        return changesRead;
    }

    /** Rows inserted, updated or deleted, after merging. */
    public long rowsWritten() {
        return rowsWritten;
    }

    /** Existing rows that were copied from a live source. */
    public long rowsCopied() {
        return rowsCopied;
    }

    /** Records of a log that an earlier replay had applied. */
    public long recordsSkipped() {
        return recordsSkipped;
    }

    /** From a live source's commit to the target's, for the last batch. */
    public Duration lag() {
        return lag;
    }

    @Override
    public String toString() {
        return changesRead + " changes read, " + rowsWritten + " rows written, " + rowsCopied + " rows copied, "
                + recordsSkipped + " records skipped";
    }
}

package io.copysync.source.changelog;

import io.copysync.NeedsAttentionException;
import io.copysync.config.ReplayKeys;
import io.copysync.config.ReplayKeys.Format;
import io.copysync.config.Settings;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.ReplayCheckpoint.Mark;
import io.copysync.source.changelog.format.KafkaMessage;
import io.copysync.source.changelog.format.LogFormat;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.BadRecord;
import java.io.IOException;
import java.io.Reader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Applies logs to an intake, one after the other. It skips the records that an earlier replay has applied. */
public final class LogReplay {
    /**
     * What became of one log.
     *
     * @param format null if it has no records
     * @param skipped how many of its records had been applied before
     * @param skippedToLine where the last of those starts
     * @param stopped whether it was not read to its end
     */
    public record Outcome(
            String log,
            @Nullable Format format,
            long records,
            long skipped,
            long skippedToLine,
            long changes,
            boolean stopped,
            List<String> warnings) {}

    private static final long USUAL_MAX_RECORD = 64 << 20;

    private final LogIntake intake;
    private final Runnable flush;
    private final Settings settings;
    private final Map<String, String> notes;
    private final long maxRecord;
    private volatile @Nullable LogInput current;
    private volatile boolean stopping;

    /** The {@code flush} action must wait until everything that was committed to the intake is in the target. */
    public LogReplay(LogIntake intake, Runnable flush, Settings settings) {
        this.intake = intake;
        this.flush = flush;
        this.settings = settings;
        this.notes = new HashMap<>(intake.notes());
        this.maxRecord = settings.find(ReplayKeys.MAX_RECORD)
                .orElse(Math.min(USUAL_MAX_RECORD, Runtime.getRuntime().maxMemory() / 16));
    }

    /**
     * Returns once the log is in the target, and closes it.
     *
     * @throws NeedsAttentionException at a broken record. All before its transaction has been committed to the intake
     */
    public Outcome replay(LogInput input, boolean fromStart) {
        current = input;
        try (input) {
            Pass pass = new Pass(input, fromStart, null);
            Outcome outcome = pass.run();
            if (outcome == null) {
                outcome = new Pass(input, fromStart, pass.checkpoint.matched()).run();
            }
            if (outcome == null) {
                throw new NeedsAttentionException(input.name() + " changed while it was being read. Replay it again.");
            }
            return outcome;
        }
    }

    /** Makes a running replay return after its current record. Any thread may call this. */
    public void stop() {
        stopping = true;
        LogInput input = current;
        if (input != null) {
            input.interrupt();
        }
    }

    /** One reading of a log from its start. */
    private final class Pass {
        private final LogInput input;
        private final ReplayCheckpoint checkpoint;
        private final AppliedOffsets offsets;
        private final boolean appliesAnew;
        private final List<String> warnings = new ArrayList<>();
        private @Nullable Format kind;
        private @Nullable LogTables tables;
        private @Nullable LogFormat format;
        private long line = 1;
        private long transactionLine;
        private long skippedToLine;

        /** How many records after the matched mark were skipped for their offsets. */
        private long repeats;

        Pass(LogInput input, boolean fromStart, @Nullable Mark goal) {
            this.input = input;
            this.offsets = new AppliedOffsets(intake, notes, fromStart);
            // Where marks turn out not to fit, the log is read again. A pipe may not allow that, and offsets do without
            // it.
            this.checkpoint = new ReplayCheckpoint(
                    intake, notes, () -> fromStart || (input.size() < 0 && offsets.knowsPartition()), goal);
            this.appliesAnew = goal != null && goal.count() == 0;
        }

        /** Returns null if the records that were skipped turn out to differ from those applied earlier. */
        @Nullable
        Outcome run() {
            try {
                Reader text = input.open();
                if (text == null) {
                    throw new BadRecord(
                            "this log starts like one that was replayed before, and then differs, and a pipe"
                                    + " cannot be read again. Give it as a file, or give --from-start.");
                }
                try (MessageReader records = new MessageReader(text, settings, maxRecord)) {
                    if (!readAll(records)) {
                        return null;
                    }
                }
            } catch (BadRecord e) {
                // An earlier record may have failed in the target, and that must be reported first.
                awaitWriter();
                throw new NeedsAttentionException(refusal(e.message(settings)));
            } catch (IOException e) {
                if (!stopping) {
                    throw new NeedsAttentionException(
                            refusal("cannot read on (" + e.getMessage() + "). The file may be cut short or damaged."),
                            e);
                }
            } catch (NeedsAttentionException e) {
                throw rejection(e);
            }
            awaitWriter();
            if (appliesAnew && repeats == 0) {
                warnings.add(
                        0, "it starts like a log that was replayed before, and then differs, so all of it was applied");
            }
            long changes = tables == null ? 0 : tables.changes();
            return new Outcome(
                    input.name(),
                    kind,
                    checkpoint.count(),
                    checkpoint.matched().count() + repeats,
                    skippedToLine,
                    changes,
                    stopping,
                    warnings);
        }

        private void awaitWriter() {
            try {
                flush.run();
            } catch (NeedsAttentionException e) {
                throw rejection(e);
            }
        }

        private boolean readAll(MessageReader records) throws IOException {
            for (KafkaMessage message = next(records); message != null; message = next(records)) {
                if (stopping || intake.stopping()) {
                    return true;
                }
                if (format == null || tables == null) {
                    kind = records.format();
                    tables = new LogTables(
                            intake, settings, kind, notes, () -> checkpoint.skipping() || offsets.skipping());
                    format = LogFormats.create(kind, tables, intake);
                }
                boolean wasOpen = format.isOpen();
                // What is held back of a new record must not be released while a repeated one is being skipped.
                boolean turns = offsets.isBehind(records.place()) != offsets.isRepeat();
                if (wasOpen && (turns ? format.endAtStop(false) : format.endBefore(message))) {
                    checkpoint.commit(offsets::save);
                    wasOpen = false;
                }
                line = records.line();
                transactionLine = wasOpen ? transactionLine : line;
                checkpoint.advance(records.digest());
                offsets.advance(records.place(), records.digest());
                format.read(message);
                if (!checkpoint.check()) {
                    return false;
                }
                countIfSkipped();
                if (!format.isOpen()) {
                    checkpoint.commit(offsets::save);
                    if (tables.takeFlushRequest()) {
                        flush.run();
                    }
                }
            }
            return checkpoint.checkEnd() && finish();
        }

        private void countIfSkipped() {
            boolean matched = checkpoint.matched().count() == checkpoint.count();
            if (matched || offsets.isRepeat()) {
                repeats = matched ? 0 : repeats + 1;
                skippedToLine = line;
            }
        }

        private boolean finish() {
            if (repeats > 0) {
                offsets.checkEnd();
            }
            if (format != null && tables != null) {
                if (format.isOpen() && !format.endAtStop(false)) {
                    line = transactionLine;
                    throw new BadRecord("the log ends inside the transaction that starts here, so that was not applied."
                            + " Replay it again once it has the rest.");
                }
                tables.finish();
                checkpoint.commit(offsets::save);
                warnings.addAll(format.warnings());
            }
            return true;
        }

        private @Nullable KafkaMessage next(MessageReader records) throws IOException {
            try {
                return records.next();
            } catch (BadRecord | IOException e) {
                if (format != null && format.isOpen() && !stopping && format.endAtStop(true)) {
                    checkpoint.commit(offsets::save);
                }
                line = records.line();
                throw e;
            }
        }

        private String refusal(String cause) {
            return input.name() + ", line " + line + ": " + cause
                    + "\nThe checkpoint is before that line. Once this is settled, the same command goes on from there.";
        }

        private NeedsAttentionException rejection(NeedsAttentionException e) {
            return new NeedsAttentionException(input.name() + ", at or before line " + line + ": " + e.getMessage(), e);
        }
    }
}

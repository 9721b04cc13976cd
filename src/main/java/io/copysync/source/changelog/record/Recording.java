package io.copysync.source.changelog.record;

import static io.copysync.source.changelog.record.RecordedJson.object;
import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.TransientException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.Position;
import io.copysync.source.changelog.json.Fields;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StreamPlan;
import io.copysync.support.Threads;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CountDownLatch;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Writes a live source to a log: first each table's rows, then its changes. It has its own slot, named in the file. */
public final class Recording {
    private static final Logger LOG = LoggerFactory.getLogger(Recording.class);
    private static final int NAME_PREFIX = 36;
    private static final Duration PAUSE = Duration.ofSeconds(1);

    /** How many attempts in a row may fail. The limit holds before the first success and with {@code untilCaughtUp}; otherwise there is none. */
    private static final int ATTEMPTS = 10;

    private final Settings settings;
    private final Path path;
    private final RecordingRules rules;
    private final Function<Settings, LiveSource> sources;
    private final CountDownLatch stop = new CountDownLatch(1);
    private long changes;
    private boolean started;

    public Recording(Settings settings, Path path, Function<Settings, LiveSource> sources, RecordingRules rules) {
        this.rules = rules;
        this.settings = settings;
        this.path = path;
        this.sources = sources;
        settings.get(Keys.SOURCE_URL);
    }

    /** Records until {@link #stop}, or until all that is committed by now is in the file. Returns how many changes. */
    public long run(boolean untilCaughtUp) {
        try (RecordingFile file = RecordingFile.open(path)) {
            for (int failures = 1; !stopping(); failures++) {
                try {
                    attempt(file, untilCaughtUp);
                    break;
                } catch (TransientException e) {
                    if (failures >= ATTEMPTS && (!started || untilCaughtUp)) {
                        throw e;
                    }
                    LOG.warn("{} Trying again.", e.problem());
                    if (Threads.opensWithin(stop, PAUSE)) {
                        break;
                    }
                }
            }
        } catch (LogGap gap) {
            throw new NeedsAttentionException(
                    gap.getMessage() + "\nChanges may be missing, so record to a new file.", gap);
        }
        return changes;
    }

    /** Removes what the recording made in the source, and names each thing. The file stays. */
    public List<String> drop() {
        if (!Files.exists(path)) {
            throw new SettingsException(path + " does not exist, and only it names the recording's slot.");
        }
        try (RecordingFile file = RecordingFile.open(path)) {
            Map<String, ?> header = file.header();
            if (header == null) {
                return List.of();
            }
            try (LiveSource source = open(Fields.text(header, "name"))) {
                requireSame(header, source);
                return source.drop();
            }
        }
    }

    /** Makes {@link #run} return. Any thread may call this. */
    public void stop() {
        stop.countDown();
    }

    private boolean stopping() {
        return stop.getCount() == 0;
    }

    private LiveSource open(String name) {
        return sources.apply(settings.with(Keys.NAME.key(), name));
    }

    private void attempt(RecordingFile file, boolean untilCaughtUp) {
        Map<String, ?> header = file.header();
        String name = header == null ? newName() : Fields.text(header, "name");
        try (LiveSource source = open(name)) {
            if (header != null) {
                requireSame(header, source);
            }
            refuse(source.check(header != null).stream()
                    .filter(Finding::blocking)
                    .map(Finding::toString)
                    .toList());
            if (header == null) {
                LiveSource.Survey catalog = rules.screen(
                        source, source.describe(), LiveSource.Stored.NOTHING, List.of(), (key, note) -> {});
                refuse(ownsPublication() ? catalog.pending().values() : List.of());
                // The slot's name is stored before the slot is created, so that a crash leaves no unknown slot.
                file.start(object("name", name, "source", source.identity()));
            }

            RecordingWriter writer = new RecordingWriter(file, rules, source::acknowledge, this::stopping);
            try {
                RecordedTables tables = new RecordedTables(file, writer, rules);
                commit(writer, source.claim(stored(file, writer, tables)));
                started = true;
                LOG.info(
                        "Recording to {} under the name {}. The source keeps its log for it until: record --drop",
                        path,
                        name);
                rounds(source, file, writer, tables, untilCaughtUp ? source.head() : null);
            } catch (CancellationException e) {
                LOG.info("Stopped during a copy, which starts over next time.");
            } finally {
                writer.settle();
                changes += writer.changes();
            }
        }
    }

    private void rounds(
            LiveSource source,
            RecordingFile file,
            RecordingWriter writer,
            RecordedTables tables,
            @Nullable String firstGoal) {
        String goal = firstGoal;
        while (!stopping()) {
            String checkpoint = requireNonNull(file.position());
            LiveSource.Stored stored = stored(file, writer, tables);
            LiveSource.Survey survey = rules.screen(
                    source,
                    source.survey(stored),
                    stored,
                    tables.layouts(),
                    (key, note) -> file.store(RecordingWriter.NOTE + key, note));
            survey.pending().values().forEach(reason -> LOG.warn("Pending: {}", reason));
            List<SourceTable> toCopy = tables.follow(survey.tables());
            commit(writer, checkpoint);
            if (!toCopy.isEmpty()) {
                try (Snapshot snapshot = source.snapshot(toCopy)) {
                    for (SourceTable table : toCopy) {
                        tables.copy(table, snapshot, this::cancelIfStopping);
                        commit(writer, checkpoint);
                    }
                } catch (Snapshot.Outdated e) {
                    writer.settle();
                    continue;
                }
                // The log is consistent only once the stream has passed the copy's position.
                goal = goal == null ? null : source.head();
            }
            Map<String, String> positions = new HashMap<>();
            tables.known().forEach((id, table) -> positions.put(id, requireNonNull(table.position())));
            source.acknowledge(checkpoint);
            Ending ending = source.stream(new StreamPlan(checkpoint, positions, false, writer.notes(), goal), writer);
            writer.settle();
            if (ending instanceof Ending.CopyAgain again) {
                tables.needsCopy(again.tableId());
                commit(writer, requireNonNull(file.position()));
            } else if (ending instanceof Ending.CaughtUp) {
                refuse(ownsPublication() ? survey.pending().values() : List.of());
                return;
            }
        }
    }

    private void cancelIfStopping() {
        if (stopping()) {
            throw new CancellationException();
        }
    }

    private static void commit(RecordingWriter writer, String position) {
        writer.commit(new Position(LiveSource.STREAM, position));
        writer.settle();
    }

    private static LiveSource.Stored stored(RecordingFile file, RecordingWriter writer, RecordedTables tables) {
        return new LiveSource.Stored(file.position(), tables.known(), writer.notes());
    }

    private String newName() {
        String name = settings.get(Keys.NAME);
        return name.substring(0, Math.min(name.length(), NAME_PREFIX)) + "_rec_"
                + UUID.randomUUID().toString().substring(0, 8);
    }

    private boolean ownsPublication() {
        return settings.find(Keys.SOURCE_PUBLICATION).isEmpty();
    }

    private void requireSame(Map<String, ?> header, LiveSource source) {
        String recorded = Fields.text(header, "source");
        if (!recorded.equals(source.identity())) {
            throw new NeedsAttentionException(path + " is a log of " + recorded + ", and source.url leads to "
                    + source.identity() + ".\nGive the first one's URL, or name another file.");
        }
    }

    private static void refuse(Collection<String> problems) {
        if (!problems.isEmpty()) {
            throw new NeedsAttentionException(String.join("\n\n", problems));
        }
    }
}

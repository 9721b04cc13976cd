package io.copysync;

import static java.util.Objects.requireNonNull;

import io.copysync.admin.Resync;
import io.copysync.admin.SyncRemoval;
import io.copysync.config.FixWording;
import io.copysync.config.IdleSettings;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.config.SettingsFile;
import io.copysync.event.Position;
import io.copysync.pipeline.Pipeline;
import io.copysync.source.RowFunction;
import io.copysync.source.Source;
import io.copysync.source.changelog.LogInput;
import io.copysync.source.changelog.LogReplay;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.JobHooks;
import io.copysync.target.Resources;
import io.copysync.target.wiring.Engines;
import io.copysync.verify.Verification;
import io.micrometer.core.instrument.MeterRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A target and its settings, from which a program starts a live sync, replays a log or pushes its own changes. It is
 * immutable, and holds no connection or thread itself.
 *
 * <pre>{@code
 * CopySync copySync = CopySync.builder().source(sourceUrl).target(dataSource).build();
 * try (Sync sync = copySync.start()) {
 *     sync.awaitCaughtUp(Duration.ofMinutes(5));
 * }
 * }</pre>
 *
 * <p>One sync, replay or writer at a time may work on a target under one {@code name}, or any number of {@linkplain
 * #sharedWriter shared writers}.
 */
public final class CopySync {
    private final Settings settings;
    private final Resources resources;
    private final boolean fromStart;

    private CopySync(Builder builder) {
        this.settings = builder.settings;
        this.resources = Engines.newResources()
                .withDataSource(builder.dataSource)
                .withRegistry(builder.registry)
                .withHooks(builder.hooks);
        this.fromStart = builder.fromStart;
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Starts to copy the source database and then follow it, as the command {@code run} does. */
    public Sync start() {
        IdleSettings.warnEmbedded(settings, IdleSettings.Job.SYNC);
        SyncSupervisor live = FixWording.forProgram(() -> new SyncSupervisor(settings, resources));
        return new Sync(FixWording.forProgram(() -> new LiveRun(live, settings, resources)));
    }

    /** Connects to the target, and starts to read a source of the program's own. */
    public Sync start(Source source) {
        return new Sync(new SourceRun(source, writer()));
    }

    /** Applies a change log, as the command {@code replay} does, and returns once it is in the target. */
    public Report replay(Path log) {
        return replay(LogInput.of(log));
    }

    /**
     * Applies a change log from a stream, which it closes.
     *
     * @param name what messages call the log
     */
    public Report replay(String name, InputStream log) {
        try (log) {
            return replay(LogInput.of(name, log));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Connects to the target, for the program to push its own changes. */
    public ChangeWriter writer() {
        IdleSettings.warnEmbedded(settings, IdleSettings.Job.PUSH);
        return new ChangeWriter(FixWording.forProgram(() -> Pipeline.open(settings, resources.firingTriggers())));
    }

    /**
     * Connects one of several tasks that push changes under this {@code name} at the same time, from any process. Each task
     * needs streams of its own, and all changes to one row must go through one task. If two writers commit the same stream,
     * as two attempts at one task may, the later throws {@link TransientException} and has written nothing of that batch.
     */
    public ChangeWriter sharedWriter() {
        IdleSettings.warnEmbedded(settings, IdleSettings.Job.PUSH);
        return new ChangeWriter(FixWording.forProgram(() -> Pipeline.openTask(settings, resources.firingTriggers())));
    }

    /**
     * Compares the target with the source database, as the command {@code verify} does, and with this program's row functions.
     * The sync may be running.
     *
     * @param tables names in the source, as in {@code tables.include}. None means all
     */
    public VerifyReport verify(String... tables) {
        return new VerifyReport(FixWording.forProgram(
                () -> new Verification(settings, unmetered(), Verification.USUAL_PAUSE).compare(List.of(tables))));
    }

    /**
     * Copies tables again, as the command {@code resync} does, and returns once they are in the target. A running sync makes
     * the copy, or else this call does.
     *
     * @param tables names in the source, as in {@code tables.include}. None means all
     */
    public void resync(String... tables) {
        try {
            new Resync(settings, unmetered()).run(List.of(tables));
        } catch (CopySyncException e) {
            throw FixWording.withoutFlags(e);
        }
    }

    /**
     * Removes what was made under this {@code name}, as the command {@code drop} does: the slot, the publication, the stored
     * positions and the dead letters. The tables stay. Close the sync or the writers first.
     */
    public void drop() {
        FixWording.forProgram(() -> SyncRemoval.drop(settings, unmetered()))
                .forEach(thing -> LoggerFactory.getLogger(CopySync.class).info("Removed {}.", thing));
    }

    /** For work beside a running sync, whose meters have the same names. */
    private Resources unmetered() {
        return resources.withRegistry(null);
    }

    private Report replay(LogInput log) {
        IdleSettings.warnEmbedded(settings, IdleSettings.Job.REPLAY);
        try (Pipeline pipeline = Pipeline.open(settings, resources)) {
            LogReplay.Outcome outcome = new LogReplay(pipeline, pipeline::flush, settings).replay(log, fromStart);
            outcome.warnings()
                    .forEach(warning -> LoggerFactory.getLogger(CopySync.class).warn("{}: {}", log.name(), warning));
            return new Report(pipeline.meters(), outcome.skipped());
        } catch (CopySyncException e) {
            throw FixWording.withoutFlags(e);
        }
    }

    /** Collects settings. Where one is given twice, the later counts. A wrong one throws {@link SettingsException}. */
    public static final class Builder {
        private Settings settings = Settings.of(Map.of());
        private @Nullable DataSource dataSource;
        private @Nullable MeterRegistry registry;
        private JobHooks hooks = JobHooks.NONE;
        private boolean fromStart;

        private Builder() {}

        /** Sets {@code source.url}. */
        public Builder source(String url) {
            return set(Keys.SOURCE_URL.key(), url);
        }

        /** Sets {@code target.url}. */
        public Builder target(String url) {
            dataSource = null;
            return set(Keys.TARGET_URL.key(), url);
        }

        /** Takes the target's connections from here. They go back as they came, and the data source is not closed. */
        public Builder target(DataSource connections) {
            dataSource = requireNonNull(connections);
            return this;
        }

        /** Publishes the metrics here. */
        public Builder meterRegistry(MeterRegistry meters) {
            registry = requireNonNull(meters);
            return this;
        }

        /** Sets any setting, as {@code --set} does. */
        public Builder set(String key, String value) {
            settings = FixWording.forProgram(() -> settings.with(key, value));
            return this;
        }

        /** Sets all that a YAML file does, as {@code -c} does. */
        public Builder settingsFile(Path yaml) {
            SettingsFile.read(yaml, System.getenv()).forEach(this::set);
            return this;
        }

        /**
         * Runs a function on each row of some tables, in copies and in the stream, after {@code table.*.where} and before
         * masks and type rules. A PostgreSQL source's values are strings. Several functions run in the order given.
         *
         * @param tables a name in the source, with or without its schema, where {@code *} is any text
         */
        public Builder transform(String tables, RowFunction function) {
            hooks = hooks.withFunction(tables, function);
            return this;
        }

        /**
         * Tells a listener the positions that each batch has reached, once it is durable. The listener runs on the
         * writer's thread, so the sync waits for it and fails if it throws. A crash can come between a commit and its call.
         */
        public Builder onCommit(Consumer<List<Position>> listener) {
            hooks = hooks.withListener(listener);
            return this;
        }

        /** Makes each replay apply all of its log, as {@code --from-start} does. */
        public Builder fromStart() {
            fromStart = true;
            return this;
        }

        /** Gives up the stored rules that these settings lack, as {@code --loosen-rules} does. Use it for one run only. */
        public Builder loosenRules() {
            settings = settings.looseningRules(true);
            return this;
        }

        /** Connects to nothing yet. */
        public CopySync build() {
            return new CopySync(this);
        }
    }
}

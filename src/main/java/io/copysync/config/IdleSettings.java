package io.copysync.config;

import io.copysync.SettingsException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * Finds the settings that a user gave and that have no effect on a job. One file often serves several commands, so
 * such a setting only gets a warning, unless ignoring it would let through data that the user meant to hold back.
 */
public final class IdleSettings {
    /** The jobs that move data. */
    public enum Job {
        SYNC,
        RECORD,
        REPLAY,
        /** Changes that a program pushes. */
        PUSH,
        /** The Kafka Connect sink. */
        SINK
    }

    private final Settings settings;
    private final List<String> unreported;
    private final List<String> warnings = new ArrayList<>();

    private IdleSettings(Settings settings) {
        this.settings = settings;
        this.unreported = new ArrayList<>(settings.givenKeys());
    }

    /** Logs a warning for each group of idle settings of a command. */
    public static void warn(Settings settings, Job job) {
        find(settings, job).forEach(LoggerFactory.getLogger(IdleSettings.class)::warn);
    }

    /** Warns of the idle settings of an embedding program, which has its own HTTP server and log format. */
    public static void warnEmbedded(Settings settings, Job job) {
        IdleSettings idle = new IdleSettings(settings);
        idle.report("in an embedding program", "http.", "log.format");
        idle.check(job);
        idle.warnings.forEach(LoggerFactory.getLogger(IdleSettings.class)::warn);
    }

    static List<String> find(Settings settings, Job job) {
        IdleSettings idle = new IdleSettings(settings);
        idle.check(job);
        return idle.warnings;
    }

    private void check(Job job) {
        switch (job) {
            case SYNC -> checkSource();
            case RECORD -> {
                report("on a recording", "target.", "errors.", "http.", "values.", "verify.");
                List<String> filters = settings.only(List.of(PrivacyKeys.WHERE)).givenKeys();
                report("on a recording, whose file holds all rows", filters.toArray(String[]::new));
                checkSource();
            }
            case REPLAY -> reportWithObjects("on a replay", "source.", "snapshot.", "verify.", "http.", "log.interval");
            case PUSH ->
                reportWithObjects("on pushed changes", "source.", "snapshot.", "verify.", "replay.", "log.interval");
            case SINK -> reportWithObjects("on a sink", "target.writers");
        }
        if (settings.find(OperationKeys.HTTP_PORT).isEmpty()) {
            report("without http.port", "http.host");
        }
    }

    private void checkSource() {
        Optional<ServerUrl> url = settings.find(Keys.SOURCE_URL);
        if (url.isEmpty()) {
            if (unreported.contains("source.debezium.connector.class")) {
                reportWithObjects("on a source whose catalog copysync cannot read");
            }
            return;
        }
        boolean debezium = settings.find(Keys.SOURCE_ENGINE).equals(Optional.of(Keys.Engine.DEBEZIUM));
        if (url.get().isPostgres()) {
            report("on a PostgreSQL source", "source.zero-dates", "source.nul-characters");
            if (debezium) {
                report("with source.engine=debezium", "source.large-backlog", "source.max-spool");
            }
        } else {
            if (settings.find(Keys.SOURCE_PUBLICATION).isPresent()) {
                throw new SettingsException("source.publication has no effect on a source other than PostgreSQL, so it"
                        + " would not limit the tables.\nRemove it, and choose the tables with tables.include.");
            }
            report("on a source other than PostgreSQL", "source.large-backlog");
        }
        if (debezium || !url.get().isPostgres()) {
            // A Debezium connector's records have this placeholder too.
            unreported.remove(ReplayKeys.PLACEHOLDER.key());
        }
        report("on a live source", "replay.");
    }

    /** Also reports {@code target.objects} and its companions, which need the catalog of a live source. */
    private void reportWithObjects(String circumstance, String... prefixes) {
        Stream<String> objects = Stream.of(MigrationKeys.OBJECTS, MigrationKeys.OWNERS, MigrationKeys.SKIP)
                .map(Setting::key);
        report(circumstance, Stream.concat(objects, Stream.of(prefixes)).toArray(String[]::new));
    }

    private void report(String circumstance, String... prefixes) {
        List<String> idle = unreported.stream()
                .filter(key -> Stream.of(prefixes).anyMatch(key::startsWith))
                .toList();
        unreported.removeAll(idle);
        if (!idle.isEmpty()) {
            warnings.add("%s %s no effect %s."
                    .formatted(String.join(", ", idle), idle.size() == 1 ? "has" : "have", circumstance));
        }
    }
}

package io.copysync.source.debezium.postgres;

import io.copysync.SettingsException;
import io.copysync.config.DebeziumKeys;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.source.postgres.slot.Slot;
import io.debezium.config.Configuration;
import io.debezium.connector.postgresql.PostgresConnector;
import io.debezium.connector.postgresql.PostgresConnectorConfig;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Builds the connector's settings. The user may change the defaults, but not the settings that exact rows depend on. */
final class PostgresConnectorSettings {
    /** Text in PostgreSQL cannot hold a NUL, so no value is taken for this placeholder. */
    static final String UNCHANGED = "\0";

    private static final Map<String, String> FIXED = Map.ofEntries(
            Map.entry("connector.class", PostgresConnector.class.getName()),
            Map.entry("plugin.name", "pgoutput"),
            Map.entry("snapshot.mode", "no_data"),
            Map.entry("publication.autocreate.mode", "disabled"),
            Map.entry("schema.include.list", AnnotatedStream.SCHEMA),
            Map.entry("lsn.flush.mode", "manual"),
            Map.entry("slot.max.retries", "0"),
            Map.entry("skipped.operations", "none"),
            Map.entry("tombstones.on.delete", "false"),
            Map.entry("skip.messages.without.change", "false"),
            Map.entry("binary.handling.mode", "bytes"),
            Map.entry("unavailable.value.placeholder", "hex:00"),
            Map.entry("event.converting.failure.handling.mode", "fail"),
            Map.entry("event.processing.failure.handling.mode", "fail"),
            Map.entry("database.connection.factory.class", ConnectorConnections.Factory.class.getName()),
            // Required, although the factory knows where to connect.
            Map.entry("database.hostname", "source"),
            Map.entry("database.user", "source"));

    /** For each family of settings that copysync decides, what the user can do instead. */
    private static final Map<String, String> TAKEN = Map.of(
            "(table|schema|column|message)\\..*|transforms.*|predicates.*|converters|post\\.processors|signal\\..*",
            "tables.* and table.* choose what is synced, in the copy as in the stream.",
            "(database|driver)\\..*",
            "Put it in source.url, where it counts for every connection.",
            "name|topic\\..*|(slot|publication|offset|lsn|flush|replica)\\..*",
            "name and source.publication choose the slot and the publication.",
            "snapshot\\..*",
            "snapshot.existing-rows and snapshot.workers steer the copy.");

    private PostgresConnectorSettings() {}

    /** Returns the user's settings, and refuses any that is invalid or cannot have its effect. */
    static Map<String, String> passedThrough(Settings settings) {
        Map<String, String> given = settings.each(DebeziumKeys.PASS_THROUGH);
        given.forEach(PostgresConnectorSettings::refuseIfTaken);
        if (!given.isEmpty()) {
            Slot any = new Slot(settings.get(Keys.SOURCE_URL), settings.get(Keys.NAME), settings.get(Keys.NAME));
            List<String> problems = new ArrayList<>();
            if (!Configuration.from(of(any, "", given))
                    .validateAndRecord(PostgresConnectorConfig.ALL_FIELDS, problems::add)) {
                throw new SettingsException("Debezium refuses source.debezium.*: " + String.join("; ", problems));
            }
        }
        return given;
    }

    static Map<String, String> of(Slot slot, String access, Map<String, String> given) {
        Map<String, String> all = new HashMap<>();
        all.put("poll.interval.ms", "10");
        all.put("status.update.interval.ms", "500");
        all.put("extended.headers.enabled", "false");
        all.put("statistics.metrics.enabled", "false");
        all.putAll(given);
        all.putAll(FIXED);
        all.put("name", slot.name());
        all.put("topic.prefix", slot.name());
        all.put("database.dbname", database(slot.url()));
        all.put("slot.name", slot.name());
        // Debezium puts this between quotes as it is.
        all.put("publication.name", slot.publication().replace("'", "''"));
        all.put("database." + ConnectorConnections.ID, access);
        return all;
    }

    /** A URL without a database leads to the one that is named after the user. */
    private static String database(ServerUrl url) {
        return url.database().isEmpty()
                ? Connections.properties(url).getProperty("user", System.getProperty("user.name"))
                : url.database();
    }

    private static void refuseIfTaken(String key, String value) {
        if (value.equalsIgnoreCase(FIXED.get(key))) {
            return;
        }
        TAKEN.entrySet().stream()
                .filter(family -> key.matches(family.getKey()))
                .map(Map.Entry::getValue)
                .findAny()
                .or(() -> Optional.ofNullable(FIXED.get(key)).map(fixed -> "Exact rows need it at " + fixed + "."))
                .ifPresent(instead -> {
                    throw new SettingsException(
                            "source.debezium." + key + " cannot be set for a source.url. Remove it.\n" + instead);
                });
    }
}

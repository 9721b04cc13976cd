package io.copysync.connect;

import io.copysync.SettingsException;
import io.copysync.config.Keys;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Setting;
import io.copysync.config.Settings;
import io.copysync.config.SyncNames;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.jspecify.annotations.Nullable;

/** Picks copysync's settings out of a connector's configuration, and shows their declarations to Connect. */
final class SinkSettings {
    /** Keys that are copysync's. The others are Connect's. */
    private static final Pattern OURS =
            Pattern.compile("(?i)(target|tables?|schema|batch|replay|values|mask|column|type|source|snapshot)\\..*"
                    + "|errors\\.(policy|max-dead-letters)");

    /** The keys that only a live source or a file uses. */
    private static final Pattern UNUSED =
            Pattern.compile("(?i)(source|snapshot)\\..*|replay\\.(format|max-record-size|table)");

    /** Keys of Debezium's JDBC sink that decide what is written. They are refused, because ignoring them would be a surprise. */
    private static final Pattern OF_THE_JDBC_SINK = Pattern.compile(
            "(connection|collection\\.nam(e|ing)|column\\.naming|primary\\.key|field\\.(in|ex)clude|table\\.nam(e|ing))\\..*"
                    + "|insert\\.mode|(delete|truncate)\\.enabled|schema\\.evolution|quote\\.identifiers|batch\\.size");

    private static final String LOOSEN_RULES = "loosen-rules";

    private SinkSettings() {}

    static Settings of(Map<String, String> config) {
        Settings settings =
                Settings.of(Map.of(Keys.NAME.key(), SyncNames.from(config.getOrDefault("name", "copysync"))));
        for (Map.Entry<String, String> entry : config.entrySet()) {
            settings = with(settings, entry.getKey(), entry.getValue());
        }
        return settings.looseningRules("true".equalsIgnoreCase(config.get(LOOSEN_RULES)));
    }

    /** Declares the settings without a wildcard, since Connect cannot list the others. {@link #validate} checks all. */
    static ConfigDef definition() {
        ConfigDef definition = new ConfigDef();
        for (Setting<?> setting : Keys.all()) {
            String key = setting.key();
            if (OURS.matcher(key).matches() && !UNUSED.matcher(key).matches() && !setting.hasWildcard()) {
                boolean isUrl = setting.equals(Keys.TARGET_URL);
                boolean secret = isUrl || setting.equals(PrivacyKeys.SECRET);
                definition.define(
                        key,
                        secret ? ConfigDef.Type.PASSWORD : ConfigDef.Type.STRING,
                        isUrl ? ConfigDef.NO_DEFAULT_VALUE : "".equals(setting.fallback()) ? null : setting.fallback(),
                        isUrl ? ConfigDef.Importance.HIGH : ConfigDef.Importance.MEDIUM,
                        setting.help() + " Takes " + setting.type().expected() + ".");
            }
        }
        return definition.define(
                LOOSEN_RULES,
                ConfigDef.Type.BOOLEAN,
                false,
                ConfigDef.Importance.LOW,
                "Gives up the stored rules that this configuration lacks. Remove it again once the connector has started.");
    }

    static Config validate(Map<String, String> config) {
        Map<String, ConfigValue> values = new LinkedHashMap<>(definition().validateAll(config));
        config.forEach((key, value) -> {
            try {
                Settings unused = with(Settings.of(Map.of()), key, value);
            } catch (SettingsException e) {
                values.computeIfAbsent(key, ConfigValue::new).addErrorMessage(e.getMessage());
            }
        });
        return new Config(List.copyOf(values.values()));
    }

    private static Settings with(Settings settings, String key, @Nullable String value) {
        if (OF_THE_JDBC_SINK.matcher(key).matches()
                && Keys.all().stream().noneMatch(setting -> setting.hasWildcard() && fits(setting, key))) {
            throw new SettingsException(key + " is a setting of the JDBC sink. Remove it: docs/kafka-connect.md"
                    + " tells what takes its place.");
        }
        if (UNUSED.matcher(key).matches()) {
            throw new SettingsException(key + " has no effect on a sink. Remove it.");
        }
        return value != null && OURS.matcher(key).matches() ? settings.with(key, value) : settings;
    }

    /** Whether a key such as {@code table.name.key} is a setting of ours for a table called {@code name}. */
    private static boolean fits(Setting<?> setting, String key) {
        return setting.key().replace("*", "name").equals(key);
    }
}

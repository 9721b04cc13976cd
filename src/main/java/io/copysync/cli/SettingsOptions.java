package io.copysync.cli;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.config.SettingsFile;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that every command which connects takes. Flags win over the file. */
final class SettingsOptions {
    @Option(
            names = {"-c", "--config"},
            paramLabel = "FILE",
            description = "A YAML file of settings.")
    private @Nullable Path file;

    @Option(names = "--source", paramLabel = "URL", description = "The database to read.")
    private @Nullable String source;

    @Option(names = "--target", paramLabel = "URL", description = "The database to write.")
    private @Nullable String target;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "One setting. May be repeated.")
    private Map<String, String> overrides = new LinkedHashMap<>();

    Invocation invocation() {
        return new Invocation(file == null ? null : file.toString(), source, target, overrides);
    }

    Settings settings() {
        Settings settings = Settings.of(file == null ? Map.of() : SettingsFile.read(file, System.getenv()));
        for (Map.Entry<String, String> override : overrides.entrySet()) {
            settings = settings.with(override.getKey(), override.getValue());
        }
        Logs.follow(settings, invocation());
        settings = source == null ? settings : settings.with(Keys.SOURCE_URL.key(), source);
        return target == null ? settings : settings.with(Keys.TARGET_URL.key(), target);
    }
}

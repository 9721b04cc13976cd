package io.copysync.source.wiring;

import io.copysync.SettingsException;
import io.copysync.config.DebeziumKeys;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.shape.ShapeRules;
import io.copysync.source.debezium.DebeziumVersion;
import io.copysync.source.debezium.mysql.DebeziumDriver;
import io.copysync.source.debezium.postgres.DebeziumReader;
import io.copysync.source.live.LiveSource;
import io.copysync.source.mysql.MySqlSource;
import io.copysync.source.postgres.PostgresSource;
import io.copysync.source.postgres.catalog.FilterFunctions;
import io.copysync.source.postgres.pgoutput.PgOutputReader;
import io.copysync.source.postgres.stream.LogReader;

/** Chooses the live source that the settings name. */
public final class LiveSources {
    private LiveSources() {}

    /** Connects to the source, and changes nothing. */
    public static LiveSource open(Settings settings) {
        return open(settings, new ShapeRules(settings));
    }

    /** Connects with the caller's rules, which thus learn the name of every table that the source has. */
    public static LiveSource open(Settings settings, ShapeRules rules) {
        if (isOtherConnector(settings)) {
            throw new SettingsException("This command reads the source's catalog, which source.debezium.connector.class"
                    + " does not give.\nWith such a connector, use run, status, dead-letters and drop.");
        }

        if (!settings.get(Keys.SOURCE_URL).isPostgres()) {
            DebeziumVersion.requireForMySql();
            return MySqlSource.open(settings, new DebeziumDriver(settings), rules::includes, rules::includes);
        }
        FilterFunctions filters =
                rules.conditions().isEmpty() ? FilterFunctions.NONE : new FilterFunctions(rules.conditions()::namesIn);
        return PostgresSource.open(settings, rules::includes, filters, reader(settings));
    }

    /** Starts what protects the source until a run has reached the target. The caller must close it. */
    public static AutoCloseable guardBeforeFirstRun(Settings settings) {
        return settings.find(Keys.SOURCE_URL).filter(ServerUrl::isPostgres).isPresent()
                ? PostgresSource.guardBeforeFirstRun(settings, new ShapeRules(settings)::includes)
                : () -> {};
    }

    /** Whether the source is a Debezium connector that the user names, in place of a URL. */
    public static boolean isOtherConnector(Settings settings) {
        boolean named = settings.each(DebeziumKeys.PASS_THROUGH).containsKey("connector.class");
        if (named && settings.find(Keys.SOURCE_URL).isPresent()) {
            throw new SettingsException("source.url and source.debezium.connector.class each name a source. Remove one:"
                    + " a connector takes its address from source.debezium.database.*.");
        }
        return named;
    }

    private static LogReader reader(Settings settings) {
        if (settings.find(Keys.SOURCE_ENGINE).orElse(Keys.Engine.PGOUTPUT) == Keys.Engine.DEBEZIUM) {
            DebeziumVersion.require();
            return new DebeziumReader(settings);
        }
        settings.each(DebeziumKeys.PASS_THROUGH).keySet().stream().findFirst().ifPresent(key -> {
            throw new SettingsException("source.debezium." + key
                    + " has no effect on the engine pgoutput. Remove it, or give --set source.engine=debezium.");
        });
        return new PgOutputReader(settings);
    }
}

package io.copysync.pipeline;

import io.copysync.SettingsException;
import io.copysync.config.DebeziumKeys;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.mapping.Mapping;
import io.copysync.source.debezium.mysql.MySqlSource;
import io.copysync.source.debezium.postgres.DebeziumReader;
import io.copysync.source.live.LiveSource;
import io.copysync.source.pgoutput.PgOutputReader;
import io.copysync.source.postgres.LogReader;
import io.copysync.source.postgres.PostgresSource;

/** Chooses the live source that the settings name. */
public final class Sources {
    private Sources() {}

    /** Connects to the source, and changes nothing. */
    public static LiveSource open(Settings settings) {
        Mapping mapping = new Mapping(settings);
        if (!settings.get(Keys.SOURCE_URL).isPostgres()) {
            return MySqlSource.open(settings, mapping::includes, mapping::includes);
        }
        return PostgresSource.open(settings, mapping::includes, reader(settings));
    }

    private static LogReader reader(Settings settings) {
        if (settings.find(Keys.SOURCE_ENGINE).orElse(Keys.Engine.PGOUTPUT) == Keys.Engine.DEBEZIUM) {
            return new DebeziumReader(settings);
        }
        settings.each(DebeziumKeys.PASS_THROUGH).keySet().stream().findFirst().ifPresent(key -> {
            throw new SettingsException("source.debezium." + key
                    + " has no effect on the engine pgoutput. Remove it, or give --set source.engine=debezium.");
        });
        return new PgOutputReader(settings);
    }
}

package io.copysync.pipeline;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.mapping.Mapping;
import io.copysync.source.debezium.mysql.MySqlSource;
import io.copysync.source.live.LiveSource;
import io.copysync.source.pgoutput.PgOutputReader;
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
        return PostgresSource.open(settings, mapping::includes, new PgOutputReader());
    }
}

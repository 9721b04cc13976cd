package io.copysync.pipeline;

import io.copysync.config.Settings;
import io.copysync.mapping.Mapping;
import io.copysync.source.live.LiveSource;
import io.copysync.source.pgoutput.PgOutputReader;
import io.copysync.source.postgres.PostgresSource;

/** Chooses the live source that the settings name. */
public final class Sources {
    private Sources() {}

    /** Connects to the source, and changes nothing. */
    public static LiveSource open(Settings settings) {
        Mapping mapping = new Mapping(settings);
        return PostgresSource.open(settings, mapping::includes, new PgOutputReader());
    }
}

package io.copysync.migrate;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.migrate.mysql.MySqlSchema;
import io.copysync.migrate.postgres.PostgresSchema;
import io.copysync.migrate.postgres.SourceDump;
import io.copysync.migrate.schema.SourceSchema;
import io.copysync.shape.ShapeRules;

/** Chooses the reader of the schema of the source that the settings name. */
public final class SourceSchemas {
    private SourceSchemas() {}

    public static SourceSchema open(Settings settings, ShapeRules rules) {
        return open(settings, rules, new SourceDump(settings));
    }

    static SourceSchema open(Settings settings, ShapeRules rules, SourceDump dump) {
        return settings.get(Keys.SOURCE_URL).isPostgres()
                ? PostgresSchema.open(settings, rules, dump)
                : MySqlSchema.open(settings, rules);
    }
}

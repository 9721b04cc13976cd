package io.copysync.target.dialect;

import io.copysync.config.Settings;
import java.sql.Connection;
import java.sql.SQLException;

/** Chooses the dialect. */
public final class Dialects {
    private Dialects() {}

    public static Dialect detect(Connection connection, Settings settings) throws SQLException {
        return new PostgresDialect(settings);
    }
}

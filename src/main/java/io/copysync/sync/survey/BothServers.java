package io.copysync.sync.survey;

import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;

/** Runs the checks that hold a PostgreSQL source's catalog against the target's. */
final class BothServers {
    interface Check {
        void run(Connection source) throws SQLException;
    }

    private BothServers() {}

    /** Does nothing for a source of another kind. The check runs in a transaction of the session. */
    static void compare(TargetSession session, String doing, Check check) {
        ServerUrl url = session.settings().find(Keys.SOURCE_URL).orElse(null);
        if (url == null || !url.isPostgres()) {
            return;
        }
        try (Connection source = Connections.open(url)) {
            session.run(doing, () -> check.run(source));
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot connect to the source " + url, e);
        }
    }
}

package io.copysync.cutover;

import io.copysync.migrate.postgres.SessionDefault;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** The settings of the source's database and roles. In the target they are made for this database alone. */
final class SessionDefaults implements Unlogged {
    private final Connection source;
    private final TargetSession target;

    SessionDefaults(Connection source, TargetSession target) {
        this.source = source;
        this.target = target;
    }

    @Override
    public Map<String, String> stamps() {
        return Map.of();
    }

    @Override
    public String summary() throws SQLException {
        long count = SessionDefault.read(source).stream()
                .filter(SessionDefault::isCarried)
                .count();
        return count == 0 ? "" : Quantities.count(count, "setting");
    }

    @Override
    public List<String> leftBehind() throws SQLException {
        List<String> left = new ArrayList<>();
        List<SessionDefault> lacking = SessionDefault.lacking(source, target.connection());
        if (!lacking.isEmpty()) {
            left.add("These settings are not the source's in the target: " + Quantities.names(lacking)
                    + ".\nMake those that the application needs, as in:  "
                    + lacking.get(0).statement(database(), false));
        }
        String zone = SessionDefault.serversTimeZone(source);
        String other = SessionDefault.serversTimeZone(target.connection());
        if (!zone.replace("Etc/", "").equals(other.replace("Etc/", ""))
                && SessionDefault.read(target.connection()).stream().noneMatch(timeZone(zone)::competesWith)) {
            left.add("The source's server has the time zone " + zone + ", and the target's " + other
                    + ".\nUnless the application sets its own:  "
                    + timeZone(zone).statement(database(), false));
        }
        return left;
    }

    /** What the target has set otherwise stays. That is left behind, like what its role may not set. */
    @Override
    public void carry() throws SQLException {
        List<SessionDefault> present = SessionDefault.read(target.connection());
        String database = database();
        for (SessionDefault setting : SessionDefault.read(source)) {
            if (setting.isCarried() && present.stream().noneMatch(setting::competesWith)) {
                target.transaction()
                        .attempt(
                                () -> target.execute(setting.statement(database, true)),
                                e -> !SqlErrors.isKnownToPass(e));
            }
        }
    }

    @Override
    public void rehearse() throws SQLException {
        carry();
    }

    private static SessionDefault timeZone(String zone) {
        return new SessionDefault(null, "timezone", zone);
    }

    private String database() throws SQLException {
        return Sql.text(target.connection(), "SELECT current_database()");
    }
}

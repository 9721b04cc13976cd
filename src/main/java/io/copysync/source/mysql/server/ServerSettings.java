package io.copysync.source.mysql.server;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Finding;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Checks that the server, as it is configured right now, logs every change as whole rows. */
public final class ServerSettings {
    private static final long ONE_DAY = 86_400;
    private static final String VARIABLES = """
            SHOW GLOBAL VARIABLES WHERE Variable_name IN ('binlog_format', 'binlog_row_image', 'binlog_row_value_options',
              'binlog_expire_logs_seconds', 'log_slave_updates', 'log_replica_updates')""";
    private static final String REPLICATING = """
            SHOW GLOBAL STATUS WHERE Variable_name IN ('Slave_running', 'Slaves_running', 'wsrep_connected')""";

    private final SourceServer server;
    private final Map<String, String> variables;
    private final List<Finding> findings = new ArrayList<>();

    private ServerSettings(SourceServer server) {
        this.server = server;
        this.variables = server.ask("Cannot read the source's settings", c -> SourceServer.pairs(c, VARIABLES));
    }

    public static List<Finding> check(SourceServer server) {
        ServerSettings settings = new ServerSettings(server);
        settings.require("binlog_format", "ROW", "changes are logged as statements");
        settings.require("binlog_row_image", "FULL", "rows are logged without all their columns");
        settings.require("binlog_row_value_options", "", "JSON values are logged in part");
        settings.checkExpiry();
        settings.checkReplica();
        return settings.findings;
    }

    /** Checks {@code binlog_do_db} and {@code binlog_ignore_db} against the databases that hold synced tables. */
    public static List<Finding> checkFilters(SourceServer server, Set<String> databases) {
        List<List<String>> filters = server.ask(
                        "Cannot read the source's binlog status",
                        c -> Sql.list(
                                c,
                                server.statusStatement(),
                                row -> List.of(listed(server, row.getString(3)), listed(server, row.getString(4)))))
                .get(0);
        List<String> only = filters.get(0);
        List<String> ignored = filters.get(1);
        if (only.isEmpty() && ignored.isEmpty()) {
            return List.of();
        }
        List<String> lost = databases.stream()
                .filter(database -> only.isEmpty() ? ignored.contains(database) : !only.contains(database))
                .sorted()
                .toList();
        String what = lost.isEmpty()
                ? "a TRUNCATE or other DDL, if its session's default database is filtered out,"
                : "changes to " + String.join(", ", lost);
        return List.of(new Finding(
                !lost.isEmpty(),
                "The source's binlog_do_db or binlog_ignore_db keeps " + what + " out of the binlog.",
                "Remove those options from its configuration, and restart it."));
    }

    /** Amazon RDS ignores the server's own expiry, and by default deletes a binlog file as soon as it can. */
    public static List<Finding> checkRdsRetention(SourceServer server) {
        String visible =
                "SELECT 1 FROM information_schema.routines WHERE routine_schema = 'mysql' AND routine_name = 'rds_show_configuration'";
        String hours = server.ask("Cannot read the source's binlog retention", connection -> {
            try {
                return Sql.exists(connection, visible)
                        ? SourceServer.pairs(connection, "CALL mysql.rds_show_configuration()")
                                .getOrDefault("binlog retention hours", "unknown")
                        : "unknown";
            } catch (SQLException e) {
                if (ServerErrors.isDenied(e)) {
                    return "unknown";
                }
                throw e;
            }
        });
        return !hours.isEmpty()
                ? List.of()
                : List.of(Finding.warning(
                        "The source is on Amazon RDS and retains no binlog, so any pause of the sync may take a new copy.",
                        "Run on the source:  CALL mysql.rds_set_configuration('binlog retention hours', 168);"));
    }

    /** The stop for a change that is in the binlog, but not as whole rows. */
    public static NeedsAttentionException unreadable(String what, String variable, String value) {
        return new NeedsAttentionException(what + "\n" + set(variable, value)
                + "\nSee that no session sets it otherwise, and then copy the tables again:  copysync resync");
    }

    private static List<String> listed(SourceServer server, String databases) {
        return databases.isEmpty() ? List.of() : List.of(server.fold(databases).split(",", -1));
    }

    private static String set(String variable, String value) {
        return "Run on the source, and put in its configuration:  SET GLOBAL " + variable + " = " + value + ";";
    }

    private void require(String variable, String value, String otherwise) {
        String actual = variables.getOrDefault(variable, value);
        if (!actual.equalsIgnoreCase(value)) {
            findings.add(Finding.problem(
                    "The source has " + variable + "=" + actual + ", so " + otherwise + ".",
                    set(variable, value.isEmpty() ? "''" : value)));
        }
    }

    private void checkExpiry() {
        long seconds = Long.parseLong(variables.getOrDefault("binlog_expire_logs_seconds", "0"));
        if (seconds > 0 && seconds < ONE_DAY) {
            findings.add(Finding.warning(
                    "The source purges its binlog after " + seconds
                            + " s, so a longer pause of the sync takes a new copy.",
                    set("binlog_expire_logs_seconds", Long.toString(7 * ONE_DAY))));
        }
    }

    private void checkReplica() {
        String variable = variables.containsKey("log_replica_updates") ? "log_replica_updates" : "log_slave_updates";
        if ("ON".equals(variables.get(variable))) {
            return;
        }
        boolean replica = server.ask("Cannot read the source's replication status", this::isReplica);
        // Off is MariaDB's default, and harmless on a primary.
        if (replica || server.flavor() == Flavor.MYSQL) {
            findings.add(new Finding(
                    replica,
                    "Changes that the source replicates from another server do not reach its binlog.",
                    "Add to its configuration, and restart it:  " + variable + "=ON"
                            + "\nIf this sync has run before, then copy its tables again:  copysync resync"));
        }
    }

    /** A replica that is stopped counts too, since it may apply changes between two checks. */
    private boolean isReplica(Connection connection) throws SQLException {
        if (SourceServer.pairs(connection, REPLICATING).values().stream()
                .anyMatch(value -> value.matches("ON|[1-9]\\d*"))) {
            return true;
        }
        String channels = server.flavor() == Flavor.MARIADB
                ? "SHOW ALL SLAVES STATUS"
                : variables.containsKey("log_replica_updates") ? "SHOW REPLICA STATUS" : "SHOW SLAVE STATUS";
        try {
            return !Sql.list(connection, channels, row -> true).isEmpty();
        } catch (SQLException e) {
            // MariaDB asks for a further privilege here, and its status variables have already answered.
            if (ServerErrors.isDenied(e)) {
                return false;
            }
            throw e;
        }
    }
}

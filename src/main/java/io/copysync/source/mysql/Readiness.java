package io.copysync.source.mysql;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.mysql.binlog.BinlogContinuity;
import io.copysync.source.mysql.catalog.MySqlCatalog;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.server.Flavor;
import io.copysync.source.mysql.server.ServerErrors;
import io.copysync.source.mysql.server.ServerSettings;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.Names;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Checks the source's settings and the user's privileges. */
final class Readiness {

    private final SourceServer server;
    private final List<Finding> findings = new ArrayList<>();

    private Readiness(SourceServer server) {
        this.server = server;
    }

    static List<Finding> check(SourceServer server, Predicate<TableName> included) {
        Readiness readiness = new Readiness(server);
        String grantee = grantee(server);
        if (server.variable("log_bin").equals("ON")) {
            readiness.findings.addAll(ServerSettings.check(server));
            readiness.binlog(grantee);
            readiness.findings.addAll(ServerSettings.checkRdsRetention(server));
        } else {
            readiness.findings.add(SourceServer.NO_BINLOG);
        }
        readiness.tables(included, grantee);
        return readiness.findings;
    }

    /**
     * Repeats, at a survey, the checks whose outcome may have changed since the start.
     *
     * @param tables the tables that are new, changed or gone from the catalog, which may be due to a revoked privilege
     */
    static void recheck(SourceServer server, Collection<TableName> tables) {
        Readiness readiness = new Readiness(server);
        readiness.findings.addAll(ServerSettings.check(server));
        readiness.checkReadable(tables);
        Finding.refuse(readiness.findings, NeedsAttentionException::new);
    }

    private static String grantee(SourceServer server) {
        String account = server.ask("Cannot read the source's user", c -> Sql.text(c, "SELECT CURRENT_USER()"));
        int at = account.lastIndexOf('@');
        return " TO " + Names.quote(account.substring(0, at)) + "@" + Names.quote(account.substring(at + 1)) + ";";
    }

    /** The catalog hides what the user may not read: a table would seem dropped, or to have fewer columns. */
    private void checkReadable(Collection<TableName> tables) {
        for (TableName table : tables) {
            if (!allowed("SELECT * FROM " + Names.quote(table) + " LIMIT 0")) {
                findings.add(Finding.problem(
                        "The source's user may not read all of " + table + ".",
                        "Run on the source:  GRANT SELECT ON " + Names.quote(table) + grantee(server)));
            }
        }
    }

    private void binlog(String grantee) {
        Finding denied = Finding.problem(
                "The source's user may not read the binlog.",
                "Run on the source:  GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.*" + grantee);
        if (!allowed(server.statusStatement())) {
            findings.add(denied);
            return;
        }

        try {
            BinlogContinuity.fileCreated(server, server.head());
        } catch (NeedsAttentionException e) {
            findings.add(Finding.problem(e.problem(), denied.fix()));
        }
    }

    private void tables(Predicate<TableName> included, String grantee) {
        String database = server.database();
        String scope = database.isEmpty() ? "*.*" : Names.quote(database) + ".*";
        String schema = "SELECT 1 FROM information_schema.schemata WHERE schema_name = ?";
        if (!database.isEmpty()
                && !server.ask("Cannot list the source's databases", c -> Sql.exists(c, schema, database))) {
            findings.add(Finding.problem(
                    "The source has no database " + database + " that its user may see.",
                    "Correct the URL, or run on the source:  GRANT SELECT ON " + scope + grantee));
            return;
        }
        Collection<TableDefinition> tables =
                MySqlCatalog.read(server, included).tables().values();
        List<TableName> names = tables.stream().map(TableDefinition::name).toList();
        checkReadable(names);
        if (server.variable("log_bin").equals("ON") && allowed(server.statusStatement())) {
            Set<String> databases = Stream.concat(names.stream().map(TableName::schema), Stream.of(database))
                    .filter(name -> !name.isEmpty())
                    .collect(Collectors.toSet());
            findings.addAll(ServerSettings.checkFilters(server, databases));
        }
        Optional<TableDefinition> locked = tables.stream()
                .filter(table -> server.flavor() == Flavor.MYSQL || !table.transactional())
                .findFirst();
        if (locked.isPresent() && !mayLock(locked.get().name())) {
            findings.add(Finding.problem(
                    "The source's user may not take the lock that a copy of "
                            + locked.get().name() + " needs.",
                    "Run on the source:  GRANT LOCK TABLES ON " + scope + grantee));
        }
    }

    /** Asks for a lock on a table that is not there, so that the server checks the privilege and locks nothing. */
    private boolean mayLock(TableName table) {
        return allowed(
                "LOCK TABLES " + Names.quote(new TableName(table.schema(), "copysync " + UUID.randomUUID())) + " READ");
    }

    private boolean allowed(String statement) {
        return server.ask("Cannot check the source's privileges", connection -> {
            try {
                Sql.execute(connection, statement);
                return true;
            } catch (SQLException e) {
                if (!ServerErrors.isDenied(e) && !ServerErrors.isMissingTable(e)) {
                    throw e;
                }
                return !ServerErrors.isDenied(e)
                        || (statement.startsWith("LOCK") && e.getErrorCode() != ServerErrors.DATABASE_DENIED);
            }
        });
    }
}

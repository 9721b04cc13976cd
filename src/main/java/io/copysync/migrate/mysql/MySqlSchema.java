package io.copysync.migrate.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.migrate.schema.SourceSchema;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.debezium.mysql.DebeziumDriver;
import io.copysync.source.mysql.server.ServerErrors;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.Names;
import io.copysync.support.Wait;
import java.math.BigInteger;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/** The schema of a MySQL or MariaDB source, as PostgreSQL's DDL. */
public final class MySqlSchema implements SourceSchema {
    private static final String READING = "Cannot read the source's schema";

    /** A session's statement is not shown, since it may hold a password or personal data. */
    private static final String SESSIONS = """
            SELECT CONCAT('connection ', id, ' of ', user, ' from ', host) FROM information_schema.processlist
            WHERE id <> CONNECTION_ID() AND %s ORDER BY id""";

    private static final String CONNECTED =
            "command NOT LIKE 'Binlog%' AND command <> 'Daemon' AND db IS NOT NULL AND ? IN (db, '')";

    /** It finds none where the performance schema is off. */
    private static final String WRITING_ELSEWHERE = """
            id IN (SELECT processlist_id FROM performance_schema.threads JOIN performance_schema.metadata_locks ON owner_thread_id = thread_id
              WHERE object_type = 'TABLE' AND lock_type <> 'SHARED_READ'
              GROUP BY processlist_id HAVING SUM(LOWER(object_schema) = LOWER(?)) = 0)""";

    /** InnoDB renews its list of transactions only if nobody has read it for 100 ms. */
    private static final Duration TRANSACTIONS_CACHED = Duration.ofMillis(110);

    private static final String WRITING =
            "id IN (SELECT trx_mysql_thread_id FROM information_schema.innodb_trx WHERE trx_rows_modified > 0)";

    private static final String NO_PROCESS =
            "The source's user lacks the privilege PROCESS, without which cutover stops,"
                    + " since it cannot see a transaction that is still open.";
    /** MySQL's answer to XA RECOVER from a user without XA_RECOVER_ADMIN. */
    private static final int XA_REFUSED = 1401;

    private final SourceServer server;
    private final ShapeRules rules;
    private long askedForWriters = System.nanoTime();

    private MySqlSchema(SourceServer server, ShapeRules rules) {
        this.server = server;
        this.rules = rules;
    }

    public static MySqlSchema open(Settings settings, ShapeRules rules) {
        return new MySqlSchema(SourceServer.open(settings.get(Keys.SOURCE_URL), new DebeziumDriver(settings)), rules);
    }

    @Override
    public String version() {
        return server.ask(READING, connection -> {
            StringBuilder all = new StringBuilder();
            for (TableName table : includedTables(connection)) {
                read(connection, table).ifPresent(found -> all.append(table).append(found.definition()));
            }
            return UUID.nameUUIDFromBytes(all.toString().getBytes(UTF_8)).toString();
        });
    }

    @Override
    public Description describe(List<TablePlan> tables, Scope scope) {
        return describe(tables, scope, Set.of());
    }

    @Override
    public Description describe(List<TablePlan> tables, Scope scope, Set<TableName> ready) {
        return server.ask(READING, connection -> {
            Translation out = new Translation(rules, tables, scope);
            // A ready table is translated too, since the others' foreign keys ask about it, but nothing is kept of
            // that.
            Translation unused = new Translation(rules, tables, scope);
            LetterCase letterCase = new LetterCase();
            explainChoice(out, tables, ready);
            Map<TableName, TableObjects> synced = new LinkedHashMap<>();
            for (TablePlan plan : tables.stream()
                    .sorted(Comparator.comparing(
                            each -> Names.quote(each.source().name())))
                    .toList()) {
                read(connection, plan.source().name()).ifPresent(found -> {
                    TableObjects objects =
                            new TableObjects(ready.contains(plan.target().name()) ? unused : out, plan, letterCase);
                    objects.translate(found);
                    synced.put(plan.source().name(), objects);
                });
            }
            synced.forEach((name, table) -> table.translateForeignKeys(new Names(name.schema(), server::fold), synced));
            letterCase.findings().forEach(finding -> out.leave(finding.text(), finding.fix()));
            StoredCode.list(server, connection, rules).forEach(finding -> out.leave(finding.text(), finding.fix()));
            if (ifAllowed(connection, "SELECT 1 FROM information_schema.innodb_trx LIMIT 1")
                    .isEmpty()) {
                out.leave(NO_PROCESS, grantProcess(connection));
            }
            return out.description();
        });
    }

    @Override
    public List<NextValue> nextValues(List<TablePlan> tables) {
        return server.ask(READING, connection -> {
            List<NextValue> values = new ArrayList<>();
            for (TablePlan plan : tables) {
                Optional<CreateTable> table = read(connection, plan.source().name());
                Optional<SyncedColumn> column = table.flatMap(CreateTable::autoIncrementColumn)
                        .flatMap(name -> SyncedColumn.find(plan, name))
                        .filter(SyncedColumn::isNumberInTarget);
                if (column.isPresent()) {
                    long next = nextValue(connection, table.orElseThrow(), column.get());
                    values.add(new NextValue(
                            plan.target().name(), column.get().target().name(), next));
                }
            }
            return values;
        });
    }

    @Override
    public List<String> sessions(boolean writingOnly) {
        return server.ask("Cannot list the source's sessions", connection -> {
            List<String> sessions = new ArrayList<>(
                    writingOnly
                            ? writers(connection)
                            : ifAllowed(connection, SESSIONS.formatted(CONNECTED), server.database())
                                    .orElse(List.of()));
            // A prepared transaction may outlive its session, and commit at any time.
            ifAllowed(connection, "XA RECOVER")
                    .filter(prepared -> !prepared.isEmpty())
                    .ifPresent(prepared -> sessions.add("a prepared XA transaction, which XA RECOVER lists"));
            return sessions;
        });
    }

    /** Any session can write any database. A writer is passed over only if its locks prove that it writes others. */
    private List<String> writers(Connection connection) throws SQLException {
        Wait.sleep(TRANSACTIONS_CACHED.minusNanos(System.nanoTime() - askedForWriters));
        List<String> writers =
                ifAllowed(connection, SESSIONS.formatted(WRITING)).orElse(null);
        if (writers == null) {
            throw new NeedsAttentionException(NO_PROCESS + "\n" + grantProcess(connection));
        }
        askedForWriters = System.nanoTime();
        if (writers.isEmpty() || server.database().isEmpty()) {
            return writers;
        }
        List<String> elsewhere = ifAllowed(connection, SESSIONS.formatted(WRITING_ELSEWHERE), server.database())
                .orElse(List.of());
        return writers.stream().filter(writer -> !elsewhere.contains(writer)).toList();
    }

    @Override
    public void close() {
        server.close();
    }

    /** A query's first column. Empty if the user lacks the privilege for it. */
    private static Optional<List<String>> ifAllowed(Connection connection, String query, Object... values)
            throws SQLException {
        try {
            return Optional.of(Sql.strings(connection, query, values));
        } catch (SQLException e) {
            if (ServerErrors.isDenied(e) || ServerErrors.isMissingTable(e) || e.getErrorCode() == XA_REFUSED) {
                return Optional.empty();
            }
            throw e;
        }
    }

    private static String grantProcess(Connection connection) throws SQLException {
        String account = Sql.text(connection, "SELECT CURRENT_USER()");
        int at = account.lastIndexOf('@');
        return "Run on the source:  GRANT PROCESS ON *.* TO " + Names.quote(account.substring(0, at)) + "@"
                + Names.quote(account.substring(at + 1)) + ";";
    }

    /** Says which tables get nothing, and whether the application had better make them all. */
    private static void explainChoice(Translation out, List<TablePlan> tables, Set<TableName> ready) {
        if (!ready.isEmpty()) {
            out.leave(
                    "These tables stay as they were made, and get none of the source's indexes, defaults or constraints: "
                            + Quantities.names(ready.stream()
                                    .map(TableName::toString)
                                    .sorted()
                                    .toList()) + ".",
                    "To have those translated, let copysync create the tables.");
        }
        tables.stream()
                .filter(plan -> !ready.contains(plan.target().name()))
                .flatMap(plan -> Frameworks.keeping(plan.source()).stream())
                .findFirst()
                .ifPresent(
                        framework -> out.leave(
                                "The source's schema was made by " + framework
                                        + ", which expects other types and names in PostgreSQL than a translation gives.",
                                "The better way is to let the application run its own migrations in the empty target first, as docs/migrate.md shows."));
    }

    /** The table shows no counter while it is 1, nor if the engine counts per value of the key's first column. */
    private static long nextValue(Connection connection, CreateTable table, SyncedColumn column) throws SQLException {
        Optional<String> counter = table.option("AUTO_INCREMENT =");
        BigInteger next = new BigInteger(
                counter.isPresent()
                        ? counter.get()
                        : Sql.text(
                                connection,
                                "SELECT GREATEST(COALESCE(MAX(%s), 0), 0) + 1 FROM %s"
                                        .formatted(
                                                Names.quote(column.name()),
                                                Names.quote(
                                                        column.table().source().name()))));
        if (next.bitLength() >= Long.SIZE) {
            throw new NeedsAttentionException("The next value of " + column + " is " + next
                    + ", which is more than a PostgreSQL sequence can give.\nRemove its AUTO_INCREMENT in the source, and give"
                    + " the column another default in the target.");
        }
        return next.longValue();
    }

    private List<TableName> includedTables(Connection connection) throws SQLException {
        String query = "SELECT table_schema, table_name FROM information_schema.tables"
                + " WHERE table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND table_schema %s ORDER BY 1, 2";
        Sql.RowReader<TableName> name =
                row -> new TableName(server.fold(row.getString(1)), server.fold(row.getString(2)));
        List<TableName> all = server.database().isEmpty()
                ? Sql.list(connection, query.formatted("NOT IN (" + SourceServer.SYSTEM_DATABASES + ")"), name)
                : Sql.list(connection, query.formatted("= ?"), name, server.database());
        return all.stream().filter(rules::wouldInclude).toList();
    }

    /** Empty if the table has just been dropped. */
    private static Optional<CreateTable> read(Connection connection, TableName table) throws SQLException {
        try {
            return Sql.list(
                            connection,
                            "SHOW CREATE TABLE " + Names.quote(table),
                            row -> new CreateTable(row.getString(2)))
                    .stream()
                    .findFirst();
        } catch (SQLException e) {
            if (ServerErrors.isMissingTable(e)) {
                return Optional.empty();
            }
            throw e;
        }
    }
}

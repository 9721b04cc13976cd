package io.copysync.property;

import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.slf4j.LoggerFactory;

/** A trial's scratch source and target, with one session in the source. */
final class Databases implements AutoCloseable {
    /** The kind of the source. */
    enum Engine {
        POSTGRESQL,
        MARIADB
    }

    /** Logs each statement, so that a failure can be read as a script. */
    static final String SCRIPT_LOG = "io.copysync.property.script";

    private static final String POSTGRES_TABLES = """
            SELECT relnamespace::regnamespace, relname, string_agg(attname, ',' ORDER BY attnum), relkind = 'p'
            FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
            WHERE relkind IN ('r', 'p') AND NOT relispartition AND relnamespace::regnamespace::text ~ '^app'
            GROUP BY 1, 2, 4 ORDER BY 2""";
    private static final String MYSQL_TABLES = """
            SELECT table_schema, table_name, group_concat(column_name ORDER BY ordinal_position), max(create_options = 'partitioned')
            FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
            WHERE table_schema = DATABASE() GROUP BY 1, 2 ORDER BY 2""";

    final Database target;
    final Map<String, String> settings;
    private final Engine engine;
    private final Runnable drop;
    private final Connection source;

    Databases(Engine engine) throws SQLException {
        this.engine = engine;
        String url;
        if (isPostgres()) {
            SyncPair pair = new SyncPair();
            target = pair.target;
            drop = pair::close;
            url = pair.source.url();
            source = pair.source.connect();
        } else {
            MySqlSync sync = new MySqlSync();
            target = sync.target();
            drop = sync::close;
            url = sync.url();
            source = sync.connect();
        }
        settings = Map.of("name", target.name(), "source.url", url, "target.url", target.url());
    }

    boolean isPostgres() {
        return engine == Engine.POSTGRESQL;
    }

    /** Chooses between PostgreSQL's and MariaDB's wording. */
    String either(String postgres, String mariaDb) {
        return isPostgres() ? postgres : mariaDb;
    }

    /** The schema for a new table. In MariaDB the source's database has the target's name. */
    String firstSchema() {
        return either("app", target.name());
    }

    /** Runs statements in the source, as one transaction as far as the engine allows. */
    void execute(String sql) throws SQLException {
        LoggerFactory.getLogger(SCRIPT_LOG).info("Source: {}", sql.replaceAll("x{99,}", "x..."));
        source.setAutoCommit(false);
        try {
            Sql.execute(source, sql);
            source.commit();
        } finally {
            source.rollback();
            source.setAutoCommit(true);
        }
    }

    List<List<String>> inSource(String query) throws SQLException {
        return rows(source, query);
    }

    List<List<String>> inTarget(String query) throws SQLException {
        try (Connection connection = target.connect()) {
            return rows(connection, query);
        }
    }

    List<SourceTable> tables() throws SQLException {
        return Sql.list(
                source,
                either(POSTGRES_TABLES, MYSQL_TABLES),
                row -> new SourceTable(
                        row.getString(1),
                        row.getString(2),
                        List.of(row.getString(3).split(",", -1)),
                        row.getBoolean(4)));
    }

    /** The SQL for a table's own rows, without those of the tables that inherit from it. */
    String only(SourceTable table) {
        return (isPostgres() && !table.partitioned() ? "ONLY " : "") + table.qualified();
    }

    @Override
    public void close() throws SQLException {
        source.close();
        drop.run();
    }

    private static List<List<String>> rows(Connection connection, String query) throws SQLException {
        return Sql.list(connection, query, row -> {
            List<String> values = new ArrayList<>();
            for (int i = 1; i <= row.getMetaData().getColumnCount(); i++) {
                values.add(String.valueOf(row.getString(i)));
            }
            return values;
        });
    }
}

package io.copysync.source.debezium.mysql;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import io.copysync.source.mysql.server.Flavor;
import io.debezium.config.Configuration;
import io.debezium.connector.binlog.jdbc.BinlogConnectionConfiguration;
import io.debezium.connector.mariadb.MariaDbConnectorConfig;
import io.debezium.connector.mariadb.MariaDbStreamingChangeEventSource;
import io.debezium.connector.mariadb.jdbc.MariaDbConnection;
import io.debezium.connector.mariadb.jdbc.MariaDbConnectionConfiguration;
import io.debezium.connector.mysql.MySqlConnectorConfig;
import io.debezium.connector.mysql.MySqlStreamingChangeEventSource;
import io.debezium.connector.mysql.jdbc.MySqlConnection;
import io.debezium.connector.mysql.jdbc.MySqlConnectionConfiguration;
import io.debezium.jdbc.JdbcConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;

/**
 * The calls into Debezium's MySQL and MariaDB connectors that are not part of its public API. Each connector has a class of
 * its own here, which is loaded only if that connector is used.
 */
final class DebeziumInternals {
    private DebeziumInternals() {}

    static Connection connect(Flavor flavor, Map<String, String> settings) throws SQLException {
        Configuration config = Configuration.from(settings);
        BinlogConnectionConfiguration jdbc = flavor == Flavor.MYSQL ? OfMySql.jdbc(config) : OfMariaDb.jdbc(config);
        return jdbc.factory().connect(jdbc.config());
    }

    /**
     * Lets the connector set up a client's TLS, server id, heartbeats and timeouts. Its event source does that in its
     * constructor. That source is never run, so it needs none of its other parts.
     */
    static BinaryLogClient configure(Flavor flavor, BinaryLogClient client, Configuration config) throws SQLException {
        return flavor == Flavor.MYSQL ? OfMySql.configure(client, config) : OfMariaDb.configure(client, config);
    }

    private static final class OfMySql {
        static BinlogConnectionConfiguration jdbc(Configuration config) {
            return new MySqlConnectionConfiguration(config);
        }

        static BinaryLogClient configure(BinaryLogClient client, Configuration config) throws SQLException {
            try (var connection = new MySqlOrMariaDbConnection(config)) {
                return new MySqlStreamingChangeEventSource(
                                new MySqlConnectorConfig(config),
                                connection,
                                null,
                                null,
                                null,
                                null,
                                null,
                                null,
                                null,
                                client)
                        .getBinaryLogClient();
            }
        }
    }

    /** Debezium's constructor takes MariaDB 10 for a MySQL after 8.4, and tries a statement that MariaDB does not have. */
    private static final class MySqlOrMariaDbConnection extends MySqlConnection {
        MySqlOrMariaDbConnection(Configuration config) {
            super(new MySqlConnectionConfiguration(config), null);
        }

        @Override
        public JdbcConnection query(String statement, ResultSetConsumer result) throws SQLException {
            boolean unknown = statement.equals("SHOW BINARY LOG STATUS")
                    && connection().getMetaData().getDatabaseProductVersion().contains("MariaDB");
            return super.query(unknown ? "SHOW MASTER STATUS" : statement, result);
        }
    }

    private static final class OfMariaDb {
        static BinlogConnectionConfiguration jdbc(Configuration config) {
            return new MariaDbConnectionConfiguration(config);
        }

        static BinaryLogClient configure(BinaryLogClient client, Configuration config) throws SQLException {
            try (var connection = new MariaDbConnection(new MariaDbConnectionConfiguration(config), null)) {
                return new MariaDbStreamingChangeEventSource(
                                new MariaDbConnectorConfig(config),
                                connection,
                                null,
                                null,
                                null,
                                null,
                                null,
                                null,
                                null,
                                client)
                        .getBinaryLogClient();
            }
        }
    }
}

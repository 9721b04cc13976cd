package io.copysync.source.debezium.mysql;

import com.github.shyiko.mysql.binlog.network.ServerException;
import io.copysync.config.Settings;
import io.copysync.source.debezium.DebeziumVersion;
import io.copysync.source.debezium.Engine;
import io.copysync.source.mysql.server.BinlogEvent;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.server.Flavor;
import io.copysync.source.mysql.server.ServerDriver;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Connects as Debezium's connectors do, and reads the binlog in its embedded engine. */
public final class DebeziumDriver implements ServerDriver {
    private final Settings settings;
    private final boolean hasMariaDbConnector =
            DebeziumVersion.hasClass("io.debezium.connector.mariadb.MariaDbConnector");

    public DebeziumDriver(Settings settings) {
        this.settings = settings;
    }

    @Override
    public Connection connect(Flavor flavor) throws SQLException {
        return DebeziumInternals.connect(connector(flavor), MySqlConnectorSettings.of(settings, connector(flavor)));
    }

    @Override
    public EventFeed follow(Flavor flavor, BinlogPosition from) {
        return start(MySqlConnectorSettings.of(settings, connector(flavor)), from);
    }

    @Override
    public EventFeed consult(Flavor flavor, BinlogPosition from) {
        Map<String, String> own = MySqlConnectorSettings.of(settings, connector(flavor));
        own.put(MySqlConnectorSettings.SERVER_ID, MySqlConnectorSettings.anyServerId());
        return start(own, from);
    }

    /** MySQL's connector also speaks to MariaDB, which serves a program that has only that one. */
    private Flavor connector(Flavor server) {
        return hasMariaDbConnector ? server : Flavor.MYSQL;
    }

    private static EventFeed start(Map<String, String> connector, BinlogPosition from) {
        Map<String, ?> offset = Map.of(BinlogTask.FILE, from.file(), BinlogTask.OFFSET, from.offset());
        return new EngineFeed(Engine.start(connector, partition -> offset, List.of()));
    }

    private record EngineFeed(Engine engine) implements EventFeed {
        @Override
        public List<BinlogEvent> poll(Duration wait) throws SQLException {
            List<BinlogEvent> events = new ArrayList<>();
            try {
                engine.poll(wait).forEach(record -> events.addAll(((BinlogTask.Events) record.value()).list()));
                return events;
            } catch (Engine.Failure failure) {
                throw failure.find(ServerException.class)
                        .map(e -> new SQLException(e.getMessage(), e.getSqlState(), e.getErrorCode()))
                        .or(() -> failure.find(SQLException.class))
                        .orElseGet(() -> new SQLException(failure.getMessage(), failure));
            }
        }

        @Override
        public void close() {
            engine.close();
        }
    }
}

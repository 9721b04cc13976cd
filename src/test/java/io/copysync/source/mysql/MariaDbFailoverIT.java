package io.copysync.source.mysql;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.copysync.testing.MySqlServer;
import io.copysync.testing.SyncPair;

class MariaDbFailoverIT extends GtidFailover {
    @Override
    void findServers() {
        assumeTrue(onMariaDb(), "The tests' shared server is no MariaDB");
        primary = sync.server();
        replica = MySqlServer.second();
    }

    @Override
    void startReplica(String backup) {
        SyncPair.eventually(() -> replica.execute("RESET MASTER"));
        replica.execute("""
                FLUSH BINARY LOGS; SET sql_log_bin = 0; CREATE DATABASE %1$s; USE %1$s; %2$s SET GLOBAL gtid_slave_pos = '%3$s';
                CHANGE MASTER TO MASTER_HOST = '%4$s', MASTER_PORT = %5$d, MASTER_USER = 'root', MASTER_USE_GTID = slave_pos;
                START SLAVE""".formatted(sync.name(), backup, gtid(), primary.host(), primary.port()));
    }

    @Override
    String awaitingPrimary() {
        return "SELECT MASTER_GTID_WAIT('" + gtid() + "', 60)";
    }

    private String gtid() {
        return sync.sourceRows("SELECT @@gtid_binlog_pos").get(0);
    }
}

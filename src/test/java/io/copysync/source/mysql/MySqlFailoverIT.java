package io.copysync.source.mysql;

import io.copysync.testing.MySqlServer;

class MySqlFailoverIT extends GtidFailover {
    @Override
    void findServers() {
        primary = MySqlServer.withGtids(1);
        replica = MySqlServer.withGtids(2);
        primary.execute("CREATE DATABASE " + sync.name());
        sync.connectTo(primary);
    }

    @Override
    void startReplica(String backup) {
        replica.execute("""
                RESET BINARY LOGS AND GTIDS; SET sql_log_bin = 0; CREATE DATABASE %1$s; USE %1$s; %2$s SET GLOBAL gtid_purged = '%3$s';
                CHANGE REPLICATION SOURCE TO SOURCE_HOST = '%4$s', SOURCE_PORT = %5$d, SOURCE_USER = 'root', SOURCE_AUTO_POSITION = 1;
                START REPLICA""".formatted(sync.name(), backup, gtids(), primary.host(), primary.port()));
    }

    @Override
    String awaitingPrimary() {
        return "SELECT WAIT_FOR_EXECUTED_GTID_SET('" + gtids() + "', 60)";
    }

    private String gtids() {
        return sync.sourceRows("SELECT @@gtid_executed").get(0);
    }
}

package io.copysync.target;

import static org.assertj.core.api.Assertions.assertThat;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.SyncPair;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.postgresql.PGConnection;
import org.postgresql.jdbc.AutoSave;

class SessionSettingsIT {
    private static final String REFUSE_NAN =
            "DO $$ BEGIN RAISE 'DECIMAL does not support NaN yet' USING ERRCODE = '0A000'; END $$";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void plansAndPreparedStatementsOutlastABatch() {
        pair.both("CREATE TABLE t (id int PRIMARY KEY, v int)");
        // The server computes an immutable call whenever it plans the statement, so the sequence counts the plans.
        pair.target.execute("""
                CREATE SEQUENCE plans; CREATE TABLE seen (plan bigint, prepared timestamptz);
                CREATE FUNCTION planned() RETURNS bigint LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN nextval(''plans''); END';
                CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                  INSERT INTO seen SELECT planned(), max(prepare_time) FROM pg_prepared_statements WHERE statement ~ '^UPDATE.*unnest';
                  RETURN NULL; END $$;
                CREATE TRIGGER note AFTER UPDATE ON t FOR EACH ROW EXECUTE FUNCTION note();
                ALTER TABLE t ENABLE ALWAYS TRIGGER note""");
        pair.source.execute("INSERT INTO t VALUES (1, 0)");
        pair.set("target.write-mode", "single").start();
        pair.awaitEqual();
        for (int v = 1; v <= 8; v++) {
            pair.source.execute("UPDATE t SET v = " + v);
            pair.awaitInTarget("SELECT v FROM t", Integer.toString(v));
        }
        assertThat(pair.target.value(
                        "SELECT count(prepared), count(DISTINCT plan) < 4, count(DISTINCT prepared) < 4 FROM seen"))
                .isEqualTo("8|t|t");
    }

    @Test
    void aLentConnectionSurvivesARefusalAndGoesBackAsItCame() throws SQLException {
        ServerUrl url = ServerUrl.parse(pair.target.url());
        HikariConfig config = new HikariConfig();
        config.setJdbcUrl(Connections.jdbcUrl(url) + "?autosave=always&cleanupSavepoints=true");
        config.setDataSourceProperties(Connections.properties(url));
        config.setConnectionInitSql("SET search_path = \"My, own\", public; SET lock_timeout = '7s'");
        config.setMaximumPoolSize(1);
        try (HikariDataSource pool = new HikariDataSource(config)) {
            List<String> before = state(pool);
            try (Target target =
                            Target.open(pair.settings(), Engines.newResources().withDataSource(pool));
                    TargetSession session = target.session()) {
                assertThat(session.attempt(() -> session.execute(REFUSE_NAN))).isPresent();
                session.rollback();
                assertThat(Sql.text(session.connection(), "SHOW session_replication_role"))
                        .isEqualTo("replica");
            }
            assertThat(state(pool)).isEqualTo(before);
            try (Connection connection = pool.getConnection()) {
                assertThat(connection.unwrap(PGConnection.class).getAutosave()).isEqualTo(AutoSave.ALWAYS);
            }
        }
    }

    @Test
    void syncsOnOneRegistryHaveMetersOfTheirOwnPools() {
        SimpleMeterRegistry registry = new SimpleMeterRegistry();
        try (Target one = open("one", registry)) {
            open("two", registry).close();
            try (TargetSession session = one.session()) {
                assertThat(registry.get("hikaricp.connections.active")
                                .tag(
                                        "pool",
                                        "copysync-target-" + session.target().name())
                                .gauge()
                                .value())
                        .isOne();
            }
        }
    }

    private Target open(String name, SimpleMeterRegistry registry) {
        return Target.open(
                pair.set("name", name).settings(), Engines.newResources().withRegistry(registry));
    }

    private static List<String> state(HikariDataSource pool) throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return Sql.list(
                    connection,
                    "SELECT concat_ws(' ', pg_backend_pid(), name, setting, source) FROM pg_settings WHERE name !~ '^plpgsql' ORDER BY name",
                    row -> row.getString(1));
        }
    }
}

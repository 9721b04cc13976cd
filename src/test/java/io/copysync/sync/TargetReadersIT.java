package io.copysync.sync;

import static io.copysync.testing.SyncPair.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** The target's readers never wait for a sync for long. */
class TargetReadersIT {
    private static final String FILE = "SELECT pg_relation_filenode('t')";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @Test
    void ddlLetsNewReadersPassAndStatusNamesTheOldOne() throws SQLException {
        pair.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        pair.start();
        pair.awaitEqual();
        try (Connection report = reading("t")) {
            String session = "session " + Sql.text(report, "SELECT pg_backend_pid()");
            pair.source.execute("ALTER TABLE t ADD note text; INSERT INTO t VALUES (2)");
            eventually(() -> assertThat(pair.command("status").out()).contains("public.t must be altered", session));
            assertThat(countWithin("3s", "t")).isEqualTo("1");
        }
        pair.awaitEqual();
        eventually(() -> assertThat(pair.command("status").out()).doesNotContain("must be altered"));
    }

    @Test
    void aTruncateDeletesIfTheTableIsInUseOrItsTransactionIsLarge() throws SQLException {
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, pad text); INSERT INTO t VALUES (1)");
        String file = pair.target.value(FILE);
        try (Connection report = reading("t")) {
            pair.syncAndAssertEqual("TRUNCATE t; INSERT INTO t VALUES (2)");
            assertThat(Sql.text(report, "SELECT id FROM t")).isEqualTo("2");
        }
        pair.set("batch.max-bytes", "1MB");
        pair.syncAndAssertEqual(
                "TRUNCATE t; INSERT INTO t SELECT g, repeat('x', 1000) FROM generate_series(1, 4000) g");
        assertThat(pair.target.value(FILE)).isEqualTo(file);

        pair.syncAndAssertEqual("TRUNCATE t");
        assertThat(pair.target.value(FILE)).isNotEqualTo(file);
    }

    @Test
    void aTransactionThatWaitsForOneTableGivesUpAnotherThatIsWanted() throws SQLException {
        pair.target.execute("CREATE TABLE a (); CREATE TABLE b ()");
        try (Target target = Target.open(pair.settings(), Engines.newResources());
                TargetSession session = target.session();
                Connection report = reading("b")) {
            session.execute("ALTER TABLE public.a ADD x int");
            CompletableFuture<String> reader = CompletableFuture.supplyAsync(() -> countWithin("20s", "a"));
            assertThatThrownBy(() -> session.schema()
                            .changeExclusively(
                                    new TableName("public", "b"),
                                    () -> session.execute("ALTER TABLE public.b ADD x int")))
                    .hasMessageContaining("session " + Sql.text(report, "SELECT pg_backend_pid()"));
            session.rollback();
            assertThat(reader.join()).isEqualTo("0");
        }
    }

    @Test
    void aLoadThatLocksItsTableGivesWayToAReader() {
        // The default stalls the load for as long as it has the table to itself.
        pair.both("CREATE TABLE t (id int PRIMARY KEY)");
        pair.target.execute("""
                CREATE FUNCTION stall() RETURNS int LANGUAGE plpgsql AS $$ BEGIN
                  PERFORM pg_sleep(120) FROM pg_locks WHERE pid = pg_backend_pid() AND relation = 't'::regclass AND mode = 'AccessExclusiveLock';
                  RETURN 0; END $$;
                ALTER TABLE t ADD own int DEFAULT stall()""");
        pair.source.execute("INSERT INTO t VALUES (1)");
        pair.set("target.objects", "indexes").start();
        pair.awaitInTarget(
                "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()",
                "1");
        assertThat(countWithin("15s", "t")).isEqualTo("0");
        pair.awaitEqual();
    }

    @Test
    void aNewTableIsReadWhileItsKeyIsBuilt() {
        pair.target.execute("""
                CREATE TABLE locks (mode text);
                CREATE FUNCTION note() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN
                  INSERT INTO locks SELECT mode FROM pg_locks WHERE pid = pg_backend_pid() AND relation = to_regclass('t'); END $$;
                CREATE EVENT TRIGGER note ON ddl_command_end WHEN TAG IN ('CREATE INDEX') EXECUTE FUNCTION note();
                ALTER EVENT TRIGGER note ENABLE ALWAYS""");
        pair.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
        assertThat(pair.target.rows("TABLE locks")).contains("ShareLock").doesNotContain("AccessExclusiveLock");
        assertThat(pair.target.value(
                        "SELECT conname FROM pg_constraint WHERE conrelid = 't'::regclass AND contype = 'p'"))
                .isEqualTo("t_pkey");
    }

    private Connection reading(String table) throws SQLException {
        Connection connection = pair.target.connect();
        connection.setAutoCommit(false);
        Sql.execute(connection, "SELECT count(*) FROM " + table);
        return connection;
    }

    private String countWithin(String limit, String table) {
        try (Connection connection = pair.target.connect()) {
            Sql.execute(connection, "SET lock_timeout = " + Sql.literal(limit));
            return Sql.text(connection, "SELECT count(*) FROM " + table);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}

package io.copysync.source.postgres.pgoutput;

import static io.copysync.testing.SyncPair.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A backlog of about 4 MB of log, whose values compress so well that it decodes to 100 MB. */
class BacklogIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @BeforeEach
    void makeBacklog() {
        pair.source.execute("""
                CREATE TABLE t (id int PRIMARY KEY, v int, body text); ALTER TABLE t REPLICA IDENTITY FULL;
                INSERT INTO t VALUES (1, 0, repeat('x', 100000))""");
        pair.set("source.url", pair.source.ownerUrl()).set("source.large-backlog", "3MB");
        pair.source.execute("ALTER ROLE " + pair.source.name() + " REPLICATION");
        pair.syncAndAssertEqual();
        pair.source.execute("DO $$ BEGIN FOR i IN 1..500 LOOP UPDATE t SET v = i; COMMIT; END LOOP; END $$");
        pair.source.execute("SELECT pg_logical_emit_message(true, 'other', repeat('x', 3000000))");
    }

    @Test
    void aQueryThatWouldTakeTooMuchDiskGivesWayToTheStream() {
        pair.set("source.url", pair.source.url());
        assertThat(pair.syncAndAssertEqual()).isZero();
        eventually(() -> assertThat(statistic("temp_bytes")).isPositive());
        assertThat(statistic("temp_bytes")).isLessThan(8 << 20);
    }

    @Test
    void aRoleThatCannotBoundItsFilesTakesNone() {
        assertThat(pair.syncAndAssertEqual()).isZero();
        eventually(() -> assertThat(statistic("numbackends")).isOne());
        assertThat(statistic("temp_bytes")).isZero();
    }

    private long statistic(String column) {
        return Long.parseLong(
                pair.source.value("SELECT " + column + " FROM pg_stat_database WHERE datname = current_database()"));
    }
}

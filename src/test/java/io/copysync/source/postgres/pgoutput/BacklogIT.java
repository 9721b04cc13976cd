package io.copysync.source.postgres.pgoutput;

import static io.copysync.testing.SyncPair.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.SyncPair;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A backlog of about 2 MB of log, whose values compress so well that it decodes to 100 MB. */
class BacklogIT {
    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @BeforeEach
    void makeBacklog() {
        pair.syncAndAssertEqual("""
                CREATE TABLE t (id int PRIMARY KEY, v int, body text); ALTER TABLE t REPLICA IDENTITY FULL;
                INSERT INTO t VALUES (1, 0, repeat('x', 100000))""");
        pair.source.execute("DO $$ BEGIN FOR i IN 1..500 LOOP UPDATE t SET v = i; COMMIT; END LOOP; END $$");
    }

    @Test
    void aQueryThatWouldTakeTooMuchDiskGivesWayToTheStream() {
        pair.source.execute("SELECT pg_logical_emit_message(true, 'other', repeat('x', 2000000))");
        pair.set("source.large-backlog", "3MB").syncAndAssertEqual();
        eventually(() -> assertThat(statistic("temp_bytes")).isPositive());
        assertThat(statistic("temp_bytes")).isLessThan(10 << 20);
    }

    @Test
    void aRoleThatCannotBoundItsFilesTakesNone() {
        pair.source.execute("SELECT pg_logical_emit_message(true, 'other', repeat('x', 2000000))");
        pair.set("source.url", pair.source.ownerUrl());
        pair.source.execute("ALTER ROLE %1$s REPLICATION; ALTER PUBLICATION %1$s OWNER TO %1$s".formatted(pair.source.name()));
        assertThat(pair.set("source.large-backlog", "3MB").syncAndAssertEqual()).isZero();
        eventually(() -> assertThat(statistic("numbackends")).isOne());
        assertThat(statistic("temp_bytes")).isZero();
    }

    private long statistic(String column) {
        return Long.parseLong(
                pair.source.value("SELECT " + column + " FROM pg_stat_database WHERE datname = current_database()"));
    }
}

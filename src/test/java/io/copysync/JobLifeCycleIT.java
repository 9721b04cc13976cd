package io.copysync;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.config.ServerUrl;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.testing.Database;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a job does from Java besides writing: it verifies, copies again, shares its name and cleans up. */
class JobLifeCycleIT {
    private static final Table CARDS = new Table(
            new TableName("jobs", "cards"), List.of(Column.of("id", "int"), Column.of("card", "text")), List.of("id"));

    private final Database target = Database.target();

    @AfterEach
    void dropTarget() {
        target.close();
    }

    @Test
    void aSyncIsVerifiedCopiedAgainAndDroppedWithItsDataSourceAndFunctions() throws Exception {
        try (Database source = Database.source()) {
            source.execute("CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')");
            CopySync job = CopySync.builder()
                    .source(source.url())
                    .target(Connections.dataSource(ServerUrl.parse(target.url())))
                    .set("name", source.name())
                    .transform("t", (table, row) -> Row.of(row.get(0), row.get(1) + "!"))
                    .build();
            try (Sync sync = job.start()) {
                assertThat(sync.tables().keySet()).isSubsetOf(new TableName("public", "t"));
                sync.awaitCaughtUp(Duration.ofMinutes(2));
                assertThat(job.verify().isEqual()).isTrue();

                target.execute("DELETE FROM t WHERE id = 1");
                VerifyReport broken = job.verify("t");
                assertThat(broken.isEqual()).isFalse();
                assertThat(broken.differences())
                        .containsEntry(new TableName("public", "t"), "1 missing, 0 extra, 0 changed");
                job.resync("t");
                assertThat(target.rows("TABLE t ORDER BY 1")).containsExactly("1|a!", "2|b!");
            }
            target.execute("UPDATE t SET v = 'wrong'");
            job.resync();
            assertThat(job.verify()).hasToString("public.t: equal");

            job.drop();
            assertThat(source.rows("SELECT 1 FROM pg_replication_slots WHERE database = current_database()"))
                    .isEmpty();
            assertThat(target.rows("SELECT 1 FROM pg_tables WHERE schemaname = 'copysync'"))
                    .isEmpty();
            assertThat(target.rows("TABLE t ORDER BY 1")).containsExactly("1|a!", "2|b!");
        }
    }

    @ParameterizedTest
    @CsvSource({"batch.max-rows, 100", "table.cards.keep, history", "column.card.mask, last-2"})
    void tasksThatStartTogetherUnderOneNameEachKeepTheirPosition(String key, String value) {
        CopySync job = CopySync.builder().target(target.url()).set(key, value).build();
        int tasks = 4;
        for (int round = 0; round < 2; round++) {
            Phaser together = new Phaser(tasks);
            IntStream.range(0, tasks)
                    .mapToObj(task -> CompletableFuture.runAsync(
                            () -> {
                                together.arriveAndAwaitAdvance();
                                try (ChangeWriter writer = job.sharedWriter()) {
                                    int next = writer.position("task-" + task)
                                                    .map(Integer::parseInt)
                                                    .orElse(0)
                                            + 1;
                                    writer.insert(CARDS, Row.of(10 * task + next, "1234"));
                                    writer.flush(new Position("task-" + task, "" + next));
                                }
                            },
                            work -> new Thread(work).start()))
                    .toList()
                    .forEach(CompletableFuture::join);
        }

        assertThat(target.value("SELECT string_agg(id::text, ' ' ORDER BY id) FROM jobs.cards"))
                .isEqualTo("1 2 11 12 21 22 31 32");
    }

    @Test
    void aTasksOpenTransactionDoesNotHoldUpTheOthers() {
        CopySync job = CopySync.builder()
                .target(target.url())
                .set("batch.max-bytes", "1KB")
                .build();
        try (ChangeWriter slow = job.sharedWriter();
                ChangeWriter quick = job.sharedWriter()) {
            for (int id = 1; id <= 100; id++) {
                slow.insert(CARDS, Row.of(id, "slow"));
            }
            quick.insert(CARDS, Row.of(0, "quick"));
            assertThat(CompletableFuture.runAsync(() -> quick.flush(new Position("quick", "1"))))
                    .succeedsWithin(Duration.ofSeconds(30));
            assertThat(target.rows("TABLE jobs.cards")).containsExactly("0|quick");
        }
    }

    @Test
    void ofTwoAttemptsAtOneTaskOnlyTheFirstToCommitWrites() {
        CopySync job = CopySync.builder().target(target.url()).build();
        try (ChangeWriter first = job.sharedWriter();
                ChangeWriter second = job.sharedWriter()) {
            first.insert(CARDS, Row.of(1, "first"));
            first.flush(new Position("task", "done"));
            second.insert(CARDS, Row.of(2, "second"));

            assertThatThrownBy(() -> second.flush(new Position("task", "done"))).isInstanceOf(TransientException.class);
            assertThatThrownBy(job::drop).hasMessageContaining("Another copysync is running");
        }
        job.drop();

        assertThat(target.rows("TABLE jobs.cards")).containsExactly("1|first");
    }
}

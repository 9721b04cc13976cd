package io.copysync.target.dialect;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.ChangeWriter;
import io.copysync.CopySync;
import io.copysync.TransientException;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.testing.Database;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every engine takes the tasks of a job that share its name. */
class TasksContractIT {
    private static final Table SPOTS = new Table(
            new TableName("public", "spots"), List.of(Column.of("id", "int"), Column.of("at", "point")), List.of("id"));

    @ParameterizedTest
    @MethodSource("io.copysync.target.dialect.Contender#all")
    void tasksCreateAndWriteOneTableAtOnce(Contender contender) {
        try (Database database = contender.newDatabase()) {
            CopySync job = CopySync.builder()
                    .target(database.url())
                    .set("target.dialect", contender.dialect().name())
                    .build();
            IntStream.range(0, 3)
                    .mapToObj(task -> CompletableFuture.runAsync(
                            () -> writeWithRetries(job, task), work -> new Thread(work).start()))
                    .toList()
                    .forEach(CompletableFuture::join);

            assertThat(database.rows("SELECT id FROM spots ORDER BY 1")).containsExactly("0", "1", "2");
        }
        contender.assertNothingRefused();
    }

    /** On YugabyteDB, tasks that meet a new table at once may have to be repeated. */
    private static void writeWithRetries(CopySync job, int task) {
        Awaitility.await()
                .atMost(Duration.ofMinutes(2))
                .pollInSameThread()
                .ignoreException(TransientException.class)
                .until(() -> {
                    write(job, task);
                    return true;
                });
    }

    private static void write(CopySync job, int task) {
        try (ChangeWriter writer = job.sharedWriter()) {
            writer.insert(SPOTS, Row.of(task, "(1,2)"));
            writer.flush(new Position("task-" + task, "done"));
        }
    }
}

package io.copysync.snapshot;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.postgres.NextCopyRow;
import io.copysync.postgres.PgDriver;
import io.copysync.testing.Cli;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CopyMemoryIT {
    private static final int TABLES = 6;

    @TempDir
    Path folder;

    @Test
    void workersTakeTurnsWithPostgresRowsOfASixthOfTheHeap() throws Exception {
        try (SyncPair pair = new SyncPair().set("snapshot.workers", "6")) {
            for (int i = 0; i < TABLES; i++) {
                pair.source.execute(
                        "CREATE TABLE t%d (id int PRIMARY KEY, v text); INSERT INTO t%1$d SELECT g, repeat('x', 10000000) FROM generate_series(1, 2) g"
                                .formatted(i));
            }
            copy("-Xmx64m", pair.arguments("run", "--until-caught-up"));
            assertThat(pair.target.value("SELECT sum(length(v)) FROM t5")).isEqualTo("20000000");
            try (Connection connection = pair.source.connect()) {
                PgDriver.copyApi(connection).copyOut("COPY (SELECT 'abc') TO STDOUT");
                assertThat(new NextCopyRow(connection).bytes()).isEqualTo("abc\n".length());
            }
        }
    }

    @Test
    void workersTakeTurnsWithLargeMySqlRows() throws Exception {
        try (MySqlSync sync = new MySqlSync().with("snapshot.workers=6")) {
            for (int i = 0; i < TABLES; i++) {
                sync.source(
                        "CREATE TABLE t%d (id int PRIMARY KEY, v longtext); INSERT INTO t%1$d VALUES (1, REPEAT('x', 10000000)), (2, REPEAT('y', 10000000))"
                                .formatted(i));
            }
            copy("-Xmx128m", sync.arguments("run", "--until-caught-up"));
            assertThat(sync.targetRows("SELECT sum(length(v)) FROM ~.t5")).containsExactly("20000000");
        }
    }

    private void copy(String heap, String... arguments) throws Exception {
        Path log = folder.resolve("log");
        Process process = Cli.start(log, List.of(heap), arguments);
        try {
            assertThat(process.waitFor(3, TimeUnit.MINUTES)).isTrue();
            assertThat(process.exitValue()).as(Files.readString(log)).isZero();
        } finally {
            process.destroyForcibly();
        }
    }
}

package io.copysync.source.postgres.slot;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A row that cannot be read stops the sync with its table's name, and the way out that the message gives works. */
class UnreadableRowsIT {
    private static final String TABLES = """
            CREATE TABLE fine (id int PRIMARY KEY); CREATE TABLE scans (id int PRIMARY KEY, v text);
            INSERT INTO scans VALUES (0, 'a')""";

    @RegisterExtension
    final SyncPair pair = new SyncPair();

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"SQL_ASCII, pgoutput", "WIN1252, pgoutput", "SQL_ASCII, debezium"})
    void textThatIsNotUtf8IsNamedInTheStreamAndInTheCopy(String encoding, String engine) {
        try (Database other = Database.source()) {
            other.execute("DROP DATABASE " + pair.source.name() + " WITH (FORCE)");
            other.execute("CREATE DATABASE %s TEMPLATE template0 LOCALE 'C' ENCODING '%s'"
                    .formatted(pair.source.name(), encoding));
        }
        pair.set("source.engine", engine).syncAndAssertEqual(TABLES);
        pair.source.execute(
                "INSERT INTO fine VALUES (1); INSERT INTO scans VALUES (1, E'\\x81'); INSERT INTO fine VALUES (2)");

        assertThat(pair.catchUp().assertExit(3).err()).contains("A row of public.scans", "0x81", "copysync resync");
        assertThat(pair.command("resync").assertExit(3).err()).contains("A row of public.scans", "Correct or delete");

        pair.source.execute("UPDATE scans SET v = 'b' WHERE id = 1");
        pair.command("resync").assertExit(0);
        assertThat(pair.syncAndAssertEqual("INSERT INTO fine VALUES (3)")).isZero();
    }

    @Test
    void aRowThatTheHeapCannotHoldIsNamedAndCanBeLeftOut() throws IOException, InterruptedException {
        pair.syncAndAssertEqual(TABLES);
        pair.source.execute("INSERT INTO fine VALUES (1); INSERT INTO scans VALUES (1, repeat('x', 60000000))");

        assertThat(withSmallHeap(3, "run", "--until-caught-up")).contains("A row of public.scans", "-Xmx");
        assertThat(withSmallHeap(3, "resync")).contains("A row of public.scans", "-Xmx");

        pair.set("tables.exclude", "public.scans");
        withSmallHeap(0, "resync");
        assertThat(pair.target.rows("TABLE fine")).containsExactly("1");
    }

    private String withSmallHeap(int exit, String... command) throws IOException, InterruptedException {
        Path log = Files.createTempFile(folder, "log", "");
        Process process = Cli.start(log, List.of("-Xmx48m"), pair.arguments(command));
        try {
            assertThat(process.waitFor(3, TimeUnit.MINUTES)).isTrue();
            assertThat(process.exitValue()).as(Files.readString(log)).isEqualTo(exit);
            return Files.readString(log);
        } finally {
            process.destroyForcibly();
        }
    }
}

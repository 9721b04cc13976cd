package io.copysync.source.pgoutput;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.copysync.config.Settings;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StreamPlan;
import io.copysync.source.postgres.LogListener;
import io.copysync.source.postgres.LogReader;
import io.copysync.source.postgres.PostgresSource;
import io.copysync.source.postgres.Slot;
import io.copysync.testing.CheckingIntake;
import io.copysync.testing.Database;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Jazzer's target for the pgoutput decoder, and the inputs in {@code fuzz/pgoutput} as tests. An input is a series of
 * messages, each after a byte with its length. Whatever they hold, the decoder gives well-formed changes or says that the
 * stream is broken.
 */
public class PgOutputFuzzTest {
    private static Database database;
    private static LiveSource source;
    private static StreamPlan plan;
    private static int tableOid;
    private static byte[] input;

    @BeforeAll
    public static void fuzzerInitialize() {
        database = Database.source();
        database.execute("CREATE TABLE t (id int PRIMARY KEY, v text)");
        tableOid = Integer.parseUnsignedInt(database.value("SELECT 't'::regclass::oid"));
        source = PostgresSource.open(
                Settings.of(Map.of("source.url", database.url(), "name", database.name())),
                table -> true,
                new InputReader());
        String from = source.claim(LiveSource.Stored.NOTHING);
        SourceTable table = source.survey(new LiveSource.Stored(from, Map.of(), Map.of()))
                .tables()
                .get(0);
        plan = new StreamPlan(from, Map.of(table.id(), "0/0"), false, Map.of(), null);
    }

    @AfterAll
    public static void fuzzerTearDown() {
        source.close();
        database.close();
    }

    public static void fuzzerTestOneInput(byte[] messages) {
        decode(messages);
    }

    private static int decode(byte[] messages) {
        input = messages;
        CheckingIntake target = new CheckingIntake();
        source.stream(plan, target.intake(Optional.empty()));
        return target.committed();
    }

    static List<Path> inputs() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/fuzz/pgoutput"))) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("inputs")
    void theDecoderGivesChangesOrSaysThatTheStreamIsBroken(Path file) {
        assertThatCode(() -> decode(Files.readAllBytes(file))).doesNotThrowAnyException();
    }

    @Test
    void theSeedReachesTheRows() throws IOException {
        assertThat(decode(Files.readAllBytes(Path.of("src/test/resources/fuzz/pgoutput/transaction"))))
                .isEqualTo(4);
    }

    /** Reads the input in place of a slot. In it, the OID 1 stands for the table's. */
    private static final class InputReader implements LogReader {
        @Override
        public Ending read(Slot slot, StreamPlan plan, LogListener listener) throws SQLException {
            PgOutputDecoder decoder = new PgOutputDecoder(listener);
            try {
                for (int at = 0; at < input.length; ) {
                    int end = Math.min(input.length, at + 1 + (input[at] & 0xFF));
                    ByteBuffer message = ByteBuffer.wrap(Arrays.copyOfRange(input, at + 1, end));
                    int oidAt = message.hasRemaining() && message.get(0) == 'T' ? 6 : 1;
                    if (message.limit() >= oidAt + Integer.BYTES && message.getInt(oidAt) == 1) {
                        message.putInt(oidAt, tableOid);
                    }
                    decoder.decode(message);
                    at = end;
                }
            } catch (SQLException e) {
                if (!"08P01".equals(e.getSQLState())) {
                    throw e;
                }
            }
            return new Ending.Stopped();
        }

        @Override
        public boolean readsBinary() {
            return false;
        }

        @Override
        public void acknowledge(long lsn) {}

        @Override
        public void close() {}
    }
}

package io.copysync.source.postgres.pgoutput;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.copysync.source.postgres.table.Listeners;
import io.copysync.testing.CheckingIntake;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Jazzer's target for the pgoutput decoder, and the inputs in {@code fuzz/pgoutput} as tests. An input is a series of
 * messages, each after a byte with its length. Whatever they hold, the decoder gives well-formed changes or says that the
 * stream is broken.
 */
public class PgOutputFuzzTest {
    private static final Path INPUTS = Path.of("src/test/resources/fuzz/pgoutput");

    public static void fuzzerTestOneInput(byte[] messages) {
        decode(messages, false);
        decode(messages, true);
    }

    /** Returns how many changes were committed. */
    private static int decode(byte[] messages, boolean binary) {
        CheckingIntake target = new CheckingIntake();
        PgOutputDecoder decoder = new PgOutputDecoder(
                Listeners.ofOneTable(binary, target.intake(Optional.empty())), (lsn, timestamp) -> {});
        try {
            for (int at = 0; at < messages.length; ) {
                int end = Math.min(messages.length, at + 1 + (messages[at] & 0xFF));
                decoder.decode(ByteBuffer.wrap(Arrays.copyOfRange(messages, at + 1, end)));
                at = end;
            }
        } catch (SQLException e) {
            assertThat(e.getMessage()).contains("is not pgoutput");
        }
        return target.committed();
    }

    static List<Path> inputs() throws IOException {
        try (Stream<Path> files = Files.list(INPUTS)) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("inputs")
    void theDecoderGivesChangesOrSaysThatTheStreamIsBroken(Path input) {
        assertThatCode(() -> fuzzerTestOneInput(Files.readAllBytes(input))).doesNotThrowAnyException();
    }

    @Test
    void theSeedReachesTheRows() throws IOException {
        assertThat(decode(Files.readAllBytes(INPUTS.resolve("transaction")), false))
                .isEqualTo(4);
    }
}

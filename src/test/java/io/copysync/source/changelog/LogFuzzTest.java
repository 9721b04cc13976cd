package io.copysync.source.changelog;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.copysync.CopySyncException;
import io.copysync.config.Settings;
import io.copysync.source.Intake;
import io.copysync.testing.CheckingIntake;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Jazzer's target for the log readers, and the inputs in {@code fuzz/logs} as tests: its seeds, and what it has found.
 * Whatever the bytes, a replay ends or explains itself, and a repeat commits nothing.
 */
public class LogFuzzTest {
    private static final Settings SETTINGS = Settings.of(Map.of("replay.max-record-size", "1MB", "table.k.key", "id"));
    private static final List<String> TYPES = List.of(
            "integer",
            "numeric(10,2)",
            "numeric",
            "boolean",
            "bytea",
            "date",
            "timestamp with time zone",
            "time without time zone",
            "interval",
            "jsonb",
            "bit(4)",
            "text[]",
            "date[]",
            "public.hstore",
            "circle",
            "uuid",
            "text");

    public static void fuzzerTestOneInput(byte[] log) {
        for (Optional<UnaryOperator<String>> types : List.of(
                Optional.<UnaryOperator<String>>empty(),
                Optional.<UnaryOperator<String>>of(
                        column -> TYPES.get(Math.floorMod(column.hashCode() + 15, TYPES.size()))))) {
            CheckingIntake target = new CheckingIntake();
            if (replays(log, target.intake(types))) {
                int committed = target.committed();
                if (!replays(log, target.intake(types)) || target.committed() != committed) {
                    throw new AssertionError("The repeat did not skip the whole log");
                }
            }
        }
    }

    private static boolean replays(byte[] log, Intake intake) {
        try {
            new LogReplay(intake, () -> {}, SETTINGS).replay(LogInput.of("log", new ByteArrayInputStream(log)), false);
            return true;
        } catch (CopySyncException explained) {
            return false;
        }
    }

    static List<Path> inputs() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/fuzz/logs"))) {
            return files.sorted().toList();
        }
    }

    @ParameterizedTest
    @MethodSource("inputs")
    void aReplayEndsOrExplainsItself(Path input) {
        assertThatCode(() -> fuzzerTestOneInput(Files.readAllBytes(input))).doesNotThrowAnyException();
    }
}

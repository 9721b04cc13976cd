package io.copysync.source.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.CopySyncException;
import io.copysync.config.Settings;
import io.copysync.source.LogIntake;
import io.copysync.testing.CheckingIntake;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Jazzer's target for the log readers, and its seeds in {@code fuzz/logs} as tests.
 * Each of those is a good log. Whatever the bytes, a replay ends or explains itself, and a repeat commits nothing.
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

    private static final Pattern VALUE = Pattern.compile("[:\\[](?=(\"[^\"]*\"|[-\\w.]+|\\[[^\\[\\]]*]|\\{[^{}]*}))");
    private static final List<String> ODD_VALUES =
            List.of("null", "\"\"", "[[null]]", "{}", "-9223372036854775808", "1e999999999");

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

    private static boolean replays(byte[] log, LogIntake intake) {
        try {
            replay(log, intake);
            return true;
        } catch (CopySyncException explained) {
            return false;
        }
    }

    private static void replay(byte[] log, LogIntake intake) {
        new LogReplay(intake, () -> {}, SETTINGS).replay(LogInput.of("log", new ByteArrayInputStream(log)), false);
    }

    static List<Path> inputs() throws IOException {
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/fuzz/logs"))) {
            return files.sorted().toList();
        }
    }

    /** Random bytes seldom leave JSON valid, so this puts odd values in the place of each value in turn. */
    @ParameterizedTest
    @MethodSource("inputs")
    void noValueInAnyPlaceGoesUnexplained(Path input) throws IOException {
        String log = Files.readString(input, java.nio.charset.StandardCharsets.ISO_8859_1);
        List<String> failures = new ArrayList<>();
        for (Matcher value = VALUE.matcher(log); value.find(); ) {
            for (String odd : ODD_VALUES) {
                String changed = log.substring(0, value.start(1)) + odd + log.substring(value.end(1));
                try {
                    fuzzerTestOneInput(changed.getBytes(UTF_8));
                } catch (RuntimeException | AssertionError e) {
                    failures.add(odd + " at " + value.start(1) + ": " + e + " at " + e.getStackTrace()[0]);
                }
            }
        }
        assertThat(failures).isEmpty();
    }

    @ParameterizedTest
    @MethodSource("inputs")
    void aGoodLogIsAppliedOnce(Path input) throws IOException {
        byte[] log = Files.readAllBytes(input);
        CheckingIntake target = new CheckingIntake();
        replay(log, target.intake(Optional.empty()));
        assertThat(target.committed()).isPositive();
        fuzzerTestOneInput(log);
    }
}

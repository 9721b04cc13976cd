package io.copysync.source.changelog;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.copysync.testing.Cli;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** However a log was printed or saved, it gives the same rows, or a message with the line and the cause. */
class LogFormsIT extends Replays {
    private static final List<String> KEYS = List.of("{'id':1}", "{'id':2}", "{'id':2}");
    private static final List<String> VALUES = List.of(
            insert("{'id':1,'v':'é😀 {x}'}").strip(),
            insert("{'id':2,'v':'b'}").strip(),
            event("d", "{'id':2,'v':'b'}", "null").strip());
    private static final String LINES = json(String.join("\n", VALUES) + "\n");

    static Stream<Arguments> savedForms() throws IOException {
        ObjectMapper mapper = new ObjectMapper();
        StringBuilder pretty = new StringBuilder();
        for (String value : VALUES) {
            pretty.append(mapper.readTree(json(value)).toPrettyString()).append('\n');
        }
        int half = LINES.length() * 2 / 3;
        return Stream.of(
                arguments(
                        "BOM, CRLF and blank lines", ("\uFEFF\r\n" + LINES.replace("\n", " \r\n\r\n")).getBytes(UTF_8)),
                arguments("no last line end", LINES.strip().getBytes(UTF_8)),
                arguments("no line ends", LINES.replace("\n", "").getBytes(UTF_8)),
                arguments("UTF-16", ("\uFEFF" + LINES.replace("\n", "\r\n")).getBytes(UTF_16LE)),
                arguments("joined files", ("\uFEFF" + LINES.replace("\n", "\n\uFEFF")).getBytes(UTF_8)),
                arguments(
                        "UTF-16 with Kafka's offsets",
                        LINES.replaceAll("(?m)^", "Offset:7\t").getBytes(UTF_16)),
                arguments("an array", ("[\n" + LINES.strip().replace("\n", ",\n") + "\n]").getBytes(UTF_8)),
                arguments("pretty", pretty.toString().getBytes(UTF_8)),
                arguments("gzip in two members", gzip(LINES.substring(0, half), LINES.substring(half))));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("savedForms")
    void aLogSavedAgainGivesTheSameRowsAndIsKnownAsTheSameLog(String form, byte[] log) {
        replay(log, "--key", "t=id").assertExit(0);
        assertThat(rows("shop.t")).containsExactly("(1,\"é😀 {x}\")");
        assertThat(replay(LINES).assertExit(0).out()).contains("applied 0 changes", "Skipped 3 records");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '!',
            quoteCharacter = '`',
            value = {
                "`%s\t%s`!null",
                "`%s\t%s`!``",
                "`%s:%s`!NULL",
                "`%s | %s`!null",
                "`%s-%s`!null",
                "`%s\n%s`!null",
                "`CreateTime:1700000000000\tPartition:0\tOffset:7\tNO_HEADERS\t%s\t%s`!null",
                "`__debezium.context.name:shop,__debezium.newkey:{'id':9}\t%s\t%s`!null"
            })
    void keysPrintedByKafkaToolsBecomeThePrimaryKey(String line, String tombstone) {
        StringBuilder log = new StringBuilder("% Reached end of topic t [1] at offset 0\n");
        for (int i = 0; i < VALUES.size(); i++) {
            log.append(line.formatted(KEYS.get(i), VALUES.get(i))).append('\n');
        }
        applies(log + line.formatted("{'id':2}", tombstone) + "\nProcessed a total of 4 messages\n");
        assertThat(rows("shop.t")).containsExactly("(1,\"é😀 {x}\")");
        assertThat(primaryKey("shop.t")).containsExactly("PRIMARY KEY (id)");
    }

    @Test
    void kcatsJsonEnvelopeIsUnwrapped() throws IOException {
        ObjectMapper mapper = new ObjectMapper();
        StringBuilder log = new StringBuilder();
        for (int i = 0; i < 2; i++) {
            log.append(mapper.writeValueAsString(Map.of(
                    "topic", "db.shop.t", "offset", i, "key", json(KEYS.get(i)), "payload", json(VALUES.get(i)))));
        }
        applies(log + "{'topic':'db.shop.t','offset':2,'key':'{\\'id\\':1}','payload':null}");
        assertThat(rows("shop.t")).containsExactly("(2,b)");
    }

    static Stream<Arguments> brokenRecords() {
        return Stream.of(
                arguments("{'before':null,'after':{'id':", "not valid JSON"),
                arguments("oops", "not valid JSON"),
                arguments(insert("{'id':NaN}"), "(Non-standard token 'NaN')."),
                arguments("{'id':3}", "is not a debezium record"),
                arguments("7", "is not a debezium record"),
                arguments("{'action':'B'}", "in the format wal2json"),
                arguments(event("x", "null", "{'id':3}"), "\"x\" is not one of Debezium's operations"),
                arguments(event("c", "null", "null"), "\"after\" is missing"),
                arguments(insert("{'id':null}"), "no value for id"),
                arguments(insert("{'id':3,'id':4}"), "same name twice"),
                arguments(insert("{'id':3,'v':'\\ud800'}"), "half of a surrogate pair"),
                arguments(insert("{'id':3,'v':" + "[".repeat(300) + "]".repeat(300) + "}"), "more than 200 levels"),
                arguments(insert("{'id':3,'v':'" + "x".repeat(100_000) + "'}"), "replay.max-record-size"));
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("brokenRecords")
    void aBrokenRecordStopsTheReplayAtItsLineAndTheRepairedLogGoesOnThere(String broken, String cause) {
        String[] options = {"--key", "t=id", "--set", "replay.max-record-size=32KB"};
        String last = insert("{'id':4,'v':'d'}");
        assertThat(refusal(insert("{'id':1,'v':'a'}") + "\r\n" + broken.strip() + "\n" + last, options))
                .contains("log.jsonl, line 3: ", cause)
                .doesNotContain("\tat ");
        assertThat(rows("shop.t")).containsExactly("(1,a)");

        assertThat(replay(insert("{'id':1,'v':'a'}") + last, options)
                        .assertExit(0)
                        .out())
                .contains("Skipped 1 records");
        assertThat(rows("shop.t")).containsExactly("(1,a)", "(4,d)");
    }

    @Test
    void anotherEncodingACutArchiveAndAForeignFileAreNamed() throws IOException {
        assertThat(replay(json(insert("{'id':1}") + insert("{'v':'café au lait'}"))
                                .getBytes(ISO_8859_1))
                        .assertExit(3)
                        .err())
                .contains("line 2", "Save the log as UTF-8");
        byte[] packed = gzip(LINES);
        assertThat(replay(Arrays.copyOf(packed, packed.length - 12))
                        .assertExit(3)
                        .err())
                .contains("cut short");
        assertThat(refusal("{'id':1}\n{'id':2}\n")).contains("line 1", "is not a record of Debezium");
        assertThat(refusal(LINES, "--format", "canal")).contains("in the format debezium", "read as canal");
        assertThat(Cli.run("replay", "no-such.jsonl", "--target", target.url())
                        .assertExit(2)
                        .err())
                .contains("no-such.jsonl does not exist");
        assertThat(replay("\n").assertExit(0).out()).contains("no records");
    }

    @Test
    void standardInputIsReadAndKnownAgain() throws Exception {
        Path output = folder.resolve("output");
        Process replay = Cli.start(output, List.of(), "replay", "-", "--target", target.url(), "--key", "t=id");
        try (OutputStream in = replay.getOutputStream()) {
            in.write(gzip(LINES.substring(0, 9), LINES.substring(9)));
        }
        assertThat(replay.waitFor()).as(Files.readString(output)).isZero();
        assertThat(rows("shop.t")).hasSize(1);
        assertThat(replay(LINES, "--json").out()).contains("\"skipped\":3", "\"changes\":0");
    }

    private static byte[] gzip(String... members) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        for (String member : members) {
            try (GZIPOutputStream out = new GZIPOutputStream(bytes)) {
                out.write(member.getBytes(UTF_8));
            }
        }
        return bytes.toByteArray();
    }
}

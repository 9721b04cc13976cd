package io.copysync.source.mysql.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Sql;
import io.copysync.source.mysql.sql.Names;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the server's text into Java's. The tables of the older character sets come from the server, since Java's
 * differ from them in places. Safe for several threads.
 */
public final class CharacterSets {
    /** Returns null for bytes that stand for no Unicode text. */
    public interface Decoder {
        @Nullable
        String decode(byte[] bytes);
    }

    private static final Map<String, Charset> UNICODE = Map.of(
            "utf8mb4", UTF_8,
            "utf8mb3", UTF_8,
            "utf8", UTF_8,
            "binary", UTF_8,
            "ucs2", StandardCharsets.UTF_16BE,
            "utf16", StandardCharsets.UTF_16BE,
            "utf16le", StandardCharsets.UTF_16LE);

    /** Selects each character of one or two bytes that Unicode also has. */
    private static final String CHARACTERS = """
            SELECT code, HEX(CONVERT(c USING utf16)) FROM (
              SELECT code, CONVERT(CHAR(code) USING %1$s) AS c FROM (
                SELECT a.d * 4096 + b.d * 256 + c.d * 16 + d.d AS code FROM %2$s a, %2$s b, %2$s c, %2$s d) codes
              WHERE code < 256 OR (code >= 32768 AND %3$s)) characters
            WHERE CHAR_LENGTH(c) = 1 AND (code = 63 OR HEX(CONVERT(c USING utf16)) <> '003F')""";

    private static final String DIGITS =
            IntStream.range(0, 16).mapToObj(d -> "SELECT " + d + " AS d").collect(joining(" UNION ALL ", "(", ")"));
    private static final char NONE = '\uFFFF';

    private final SourceServer server;
    private final Map<String, Decoder> decoders = new ConcurrentHashMap<>();
    private final Map<Integer, String> byCollation = new ConcurrentHashMap<>();

    public CharacterSets(SourceServer server) {
        this.server = server;
    }

    public Decoder decoder(String charset) {
        return decoders.computeIfAbsent(charset, name -> {
            Charset unicode = UNICODE.get(name);
            if (unicode != null) {
                return bytes -> strictly(bytes, unicode);
            }
            return name.equals("utf32") ? CharacterSets::utf32 : byTable(name);
        });
    }

    /** Decodes a statement. Invalid bytes can only be in its string literals, where they do not matter. */
    public String statement(byte[] text, int collation) {
        boolean ascii = IntStream.range(0, text.length).allMatch(i -> text[i] >= 0);
        String decoded = ascii ? null : decoder(charsetOf(collation)).decode(text);
        return decoded == null ? new String(text, UTF_8) : decoded;
    }

    private String charsetOf(int collation) {
        String query = "SELECT character_set_name FROM information_schema.collations WHERE id = ?";
        return byCollation.computeIfAbsent(
                collation,
                id -> server.ask("Cannot read the source's collations", c -> Sql.strings(c, query, id)).stream()
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse("utf8mb4"));
    }

    private static @Nullable String strictly(byte[] bytes, Charset charset) {
        String text = new String(bytes, charset);
        return text.indexOf('\uFFFD') < 0 || Arrays.equals(text.getBytes(charset), bytes) ? text : null;
    }

    /** Java's own decoder would drop a leading U+FEFF. */
    private static @Nullable String utf32(byte[] bytes) {
        int[] points = new int[bytes.length / Integer.BYTES];
        ByteBuffer.wrap(bytes).asIntBuffer().get(points);
        boolean valid = IntStream.of(points)
                .allMatch(
                        point -> Character.isValidCodePoint(point) && Character.getType(point) != Character.SURROGATE);
        return valid ? new String(points, 0, points.length) : null;
    }

    private Decoder byTable(String charset) {
        String doing = "Cannot read the source's character set " + charset;
        char[] table = new char[1 << 16];
        Arrays.fill(table, NONE);
        String wide = "(SELECT maxlen > 1 FROM information_schema.character_sets WHERE character_set_name = "
                + Sql.literal(charset) + ")";
        server.ask(doing, c -> SourceServer.pairs(c, CHARACTERS.formatted(Names.quote(charset), DIGITS, wide)))
                .forEach((code, hex) -> {
                    if (hex.length() == 4) {
                        table[Integer.parseInt(code)] = (char) HexFormat.fromHexDigits(hex);
                    }
                });
        return bytes -> {
            StringBuilder text = new StringBuilder(bytes.length);
            for (int i = 0; i < bytes.length; i++) {
                int code = Byte.toUnsignedInt(bytes[i]);
                if (table[code] == NONE && i + 1 < bytes.length) {
                    code = code << 8 | Byte.toUnsignedInt(bytes[++i]);
                }
                if (table[code] == NONE) {
                    return server.ask(doing, connection -> byServer(connection, charset, bytes))
                            .orElse(null);
                }
                text.append(table[code]);
            }
            return text.toString();
        };
    }

    /** Asks the server to decode a value that has a longer character, or one that Unicode lacks. */
    private static Optional<String> byServer(Connection connection, String charset, byte[] bytes) throws SQLException {
        String query = """
                SELECT IF(HEX(CONVERT(u USING %1$s)) = HEX(b), u, NULL)
                FROM (SELECT b, CONVERT(CONVERT(b USING %1$s) USING utf8mb4) AS u FROM (SELECT UNHEX(?) AS b) raw) decoded""";
        return Optional.ofNullable(Sql.text(
                connection,
                query.formatted(Names.quote(charset)),
                HexFormat.of().formatHex(bytes)));
    }
}

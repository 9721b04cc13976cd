package io.copysync.source.mysql.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.config.DebeziumKeys;
import io.copysync.config.DebeziumKeys.NulCharacters;
import io.copysync.config.DebeziumKeys.ZeroDates;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Settings;
import io.copysync.event.Table;
import io.copysync.source.mysql.catalog.ColumnDefinition;
import io.copysync.source.mysql.catalog.MySqlCatalog;
import io.copysync.source.mysql.server.CharacterSets;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.MySqlDateTime;
import io.copysync.source.mysql.sql.Names;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Converts column values for the target. A value gives the same result whether it comes from the binlog or a query. */
public final class ValueConverters {
    /** Converts a value that is not NULL. Chosen once per column. */
    public interface Converter {
        @Nullable
        Object convert(Object raw);
    }

    /** Reads one column of a result's current row. */
    public interface Cell {
        @Nullable
        Object read(ResultSet row) throws SQLException;
    }

    /** PostgreSQL cannot hold the value. */
    public static final class Unfit extends RuntimeException {
        private static final long serialVersionUID = 1L;

        private final String fix;
        private final boolean hidesKey;

        Unfit(String what, String fix, boolean hidesKey) {
            super(what, null, false, false);
            this.fix = fix;
            this.hidesKey = hidesKey;
        }

        /** Builds the error, which names the row by those of its key values that have been read. */
        public NeedsAttentionException in(Table table, @Nullable Object[] row, String column) {
            String key = IntStream.of(table.keyIndexes())
                    .mapToObj(i -> table.columns().get(i).name() + "="
                            + (row[i] instanceof byte[] bytes
                                    ? "0x" + HexFormat.of().formatHex(bytes)
                                    : Objects.toString(row[i], "?")))
                    .collect(joining(", "));
            return new NeedsAttentionException("%s.%s holds %s in %s, which PostgreSQL cannot store."
                                    .formatted(
                                            table.name(),
                                            column,
                                            getMessage(),
                                            key.isEmpty() || hidesKey ? "a row" : "the row " + key)
                            + "\nCorrect it in the source, and run:  copysync resync " + table.name() + fix)
                    .inRowOf(table.name());
        }
    }

    private static final int HAS_SRID = 0x2000_0000;
    private static final Pattern JSON_NUL = Pattern.compile("(\\\\[^u])|\\\\u0000");

    private final CharacterSets charsets;
    private final ZeroDates zeroDates;
    private final NulCharacters nulCharacters;

    /** Whether any column is masked, in which case no message may quote a value. */
    private final boolean hidesValues;

    public ValueConverters(Settings settings, CharacterSets charsets) {
        this.charsets = charsets;
        this.hidesValues = PrivacyKeys.hideValues(settings);
        this.zeroDates = settings.get(DebeziumKeys.ZERO_DATES);
        this.nulCharacters = settings.get(DebeziumKeys.NUL_CHARACTERS);
    }

    /** Whether a value that is not NULL may arrive as NULL. */
    public boolean mayNull(ColumnDefinition column) {
        return zeroDates == ZeroDates.NULL
                && List.of(ColumnKind.DATE, ColumnKind.DATETIME, ColumnKind.TIMESTAMP)
                        .contains(column.kind());
    }

    /**
     * Converts the cells of row events.
     *
     * @param key whether the column is part of the key, where no value may be altered
     * @param labels the text of an {@code ENUM}'s or {@code SET}'s label, by its number from 0
     */
    public Converter logged(ColumnDefinition column, boolean key, IntFunction<String> labels) {
        return switch (column.kind()) {
            case INTEGER -> integer(column);
            case BIT -> raw -> bits(raw instanceof BitSet set && !set.isEmpty() ? set.toLongArray()[0] : 0, column);
            case DATE, DATETIME, TIMESTAMP -> moment(column, key);
            case TEXT -> text(column, key);
            case BINARY -> column.dataType().equals("binary") ? raw -> padded(raw, (int) column.length()) : raw -> raw;
            case ENUM -> raw -> (Integer) raw == 0 ? "" : withoutNul(labels.apply((Integer) raw - 1), key);
            case SET ->
                raw -> withoutNul(
                        BitSet.valueOf(new long[] {(Long) raw}).stream()
                                .mapToObj(labels)
                                .collect(joining(",")),
                        key);
            case JSON -> raw -> json(BinaryJson.text((byte[]) raw));
            case UUID ->
                raw -> {
                    ByteBuffer bytes = ByteBuffer.wrap(padded(raw, 16));
                    return new UUID(bytes.getLong(), bytes.getLong());
                };
            case INET, GEOMETRY, VECTOR -> selected(column, key);
            case DECIMAL, FLOAT, DOUBLE, YEAR, TIME, UNKNOWN -> raw -> raw;
        };
    }

    /** Converts the values that {@link #read} returns. */
    public Converter selected(ColumnDefinition column, boolean key) {
        return switch (column.kind()) {
            case INTEGER, DECIMAL, DOUBLE, YEAR, BINARY, UNKNOWN -> raw -> raw;
            case FLOAT -> raw -> ((Double) raw).floatValue();
            case BIT -> raw -> bits(Long.parseUnsignedLong(ascii(raw), 2), column);
            case DATE, DATETIME, TIMESTAMP -> {
                Converter moment = moment(column, key);
                yield raw -> moment.convert(MySqlDateTime.parse((byte[]) raw));
            }
            case TIME ->
                raw -> {
                    String time = ascii(raw);
                    return (time.contains(".") ? time + "000000" : time + ".000000")
                            .replaceFirst("(\\.\\d{6})\\d*", "$1");
                };
            case TEXT, ENUM, SET -> text(column, key);
            case JSON -> raw -> json(new String((byte[]) raw, UTF_8));
            case GEOMETRY -> raw -> extendedWkb((byte[]) raw);
            case UUID -> raw -> UUID.fromString(ascii(raw));
            case INET -> raw -> address(padded(raw, column.dataType().equals("inet4") ? 4 : 16));
            case VECTOR ->
                raw -> {
                    var floats = ByteBuffer.wrap((byte[]) raw)
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .asFloatBuffer();
                    return IntStream.range(0, floats.limit())
                            .mapToObj(i -> Float.toString(floats.get(i)))
                            .collect(joining(",", "{", "}"));
                };
        };
    }

    /** The expression that selects a column without loss. */
    public static String selectExpression(ColumnDefinition column) {
        String name = Names.quote(column.name());
        return switch (column.kind()) {
            // The server prints a float with six digits, and a double with no more decimals than its column has.
            case FLOAT, DOUBLE -> name + " * 1e0";
            case BIT -> "BIN(" + name + ")";
            case YEAR -> name + " + 0";
            case DATE, DATETIME, TIMESTAMP, TIME, INET -> "CAST(" + name + " AS BINARY)";
            case UUID -> "CAST(CAST(" + name + " AS CHAR) AS BINARY)";
            default -> name;
        };
    }

    /** Reads the result of {@link #selectExpression}, on a connection that leaves text in its own character set. */
    public static Cell read(ColumnDefinition column, int index) {
        ColumnKind kind = column.kind();
        if (column.targetType().startsWith("numeric")) {
            return row -> row.getBigDecimal(index);
        }
        if (kind == ColumnKind.INTEGER || kind == ColumnKind.YEAR) {
            return row -> unlessNull(row.getLong(index), row);
        }
        if (kind == ColumnKind.FLOAT || kind == ColumnKind.DOUBLE) {
            return row -> unlessNull(row.getDouble(index), row);
        }
        return row -> row.getBytes(index);
    }

    /** Converts one of the {@link MySqlCatalog#defaults}. */
    public @Nullable Object fill(ColumnDefinition column, String text) {
        if (column.targetType().startsWith("numeric")) {
            return new BigDecimal(text).setScale(column.scale());
        }
        return switch (column.kind()) {
            case INTEGER, YEAR -> Long.valueOf(text);
            case TEXT, ENUM, SET -> text;
            default -> selected(column, false).convert(text.getBytes(UTF_8));
        };
    }

    private static @Nullable Object unlessNull(Object value, ResultSet row) throws SQLException {
        return row.wasNull() ? null : value;
    }

    private static Converter integer(ColumnDefinition column) {
        if (!column.unsigned()) {
            return raw -> ((Number) raw).longValue();
        }
        if (column.bits() == Long.SIZE) {
            return raw -> (Long) raw >= 0
                    ? BigDecimal.valueOf((Long) raw)
                    : new BigDecimal(Long.toUnsignedString((Long) raw));
        }
        long mask = (1L << column.bits()) - 1;
        return raw -> ((Number) raw).longValue() & mask;
    }

    private static String bits(long value, ColumnDefinition column) {
        String digits = Long.toBinaryString(value);
        return "0".repeat((int) column.length() - digits.length()) + digits;
    }

    private Converter moment(ColumnDefinition column, boolean key) {
        ColumnKind kind = column.kind();
        return raw -> {
            MySqlDateTime moment = (MySqlDateTime) raw;
            LocalDateTime time = moment.inCalendar();
            if (time != null) {
                return kind == ColumnKind.DATE
                        ? time.toLocalDate()
                        : kind == ColumnKind.DATETIME ? time : time.toInstant(ZoneOffset.UTC);
            }
            if (zeroDates == ZeroDates.STOP || key) {
                throw new Unfit(
                        hidesValues ? "a date that is in no calendar" : "the date " + moment.date(),
                        alternative(key, "write NULL", "source.zero-dates=null"),
                        hidesValues);
            }
            return null;
        };
    }

    private Converter text(ColumnDefinition column, boolean key) {
        CharacterSets.Decoder decoder = charsets.decoder(column.charset());
        return raw -> {
            String text = decoder.decode((byte[]) raw);
            if (text == null) {
                throw new Unfit("bytes that are no " + column.charset() + " text", "", hidesValues);
            }
            return withoutNul(text, key);
        };
    }

    private String withoutNul(String text, boolean key) {
        return text.indexOf('\0') < 0 ? text : text.replace("\0", nulStandIn(key));
    }

    private String json(String text) {
        if (!text.contains("\\u0000")) {
            return text;
        }
        return JSON_NUL.matcher(text)
                .replaceAll(escape ->
                        escape.group(1) == null ? nulStandIn(false) : Matcher.quoteReplacement(escape.group()));
    }

    private String nulStandIn(boolean key) {
        if (nulCharacters == NulCharacters.STOP || key) {
            throw new Unfit(
                    "a NUL character", alternative(key, "leave it out", "source.nul-characters=remove"), hidesValues);
        }
        return nulCharacters == NulCharacters.REMOVE ? "" : "\uFFFD";
    }

    private static String alternative(boolean key, String what, String setting) {
        return key ? "\n" + setting + " does not apply to a key." : "\nor " + what + ":  --set " + setting;
    }

    /**
     * Converts a geometry to EWKB. The server stores the SRID before the WKB, and PostGIS expects it after the type.
     */
    private static byte[] extendedWkb(byte[] stored) {
        if (stored.length < 9) {
            return stored;
        }
        ByteBuffer in = ByteBuffer.wrap(stored).order(ByteOrder.LITTLE_ENDIAN);
        int srid = in.getInt();
        if (srid == 0) {
            return Arrays.copyOfRange(stored, Integer.BYTES, stored.length);
        }
        byte littleEndian = in.get();
        in.order(littleEndian == 0 ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN);
        ByteBuffer out = ByteBuffer.allocate(stored.length).order(in.order());
        return out.put(littleEndian)
                .putInt(in.getInt() | HAS_SRID)
                .putInt(srid)
                .put(in)
                .array();
    }

    /** Writes an address in full, since {@link InetAddress} would turn a mapped IPv6 address into an IPv4 one. */
    private static String address(byte[] bytes) {
        if (bytes.length == 4) {
            return IntStream.range(0, 4)
                    .mapToObj(i -> Integer.toString(Byte.toUnsignedInt(bytes[i])))
                    .collect(joining("."));
        }
        return IntStream.range(0, 8)
                .mapToObj(i -> HexFormat.of().formatHex(bytes, 2 * i, 2 * i + 2))
                .collect(joining(":"));
    }

    /** The binlog omits the zero bytes at the end of a value of fixed length. */
    private static byte[] padded(Object raw, int length) {
        return Arrays.copyOf((byte[]) raw, length);
    }

    private static String ascii(Object raw) {
        return new String((byte[]) raw, UTF_8);
    }
}

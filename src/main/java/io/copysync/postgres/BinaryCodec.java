package io.copysync.postgres;

import static java.nio.ByteBuffer.wrap;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.BinaryValue;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ByteConverter;

/**
 * The binary form of one type, which is chosen once per column. Its encoder declines a value that is out of range or finer
 * than a microsecond. That value goes as text, and the server refuses or rounds it.
 */
public final class BinaryCodec {
    private interface Encoder {
        boolean write(Object value, CopyBuffer out);
    }

    private static final long DAYS_TO_2000 = 10_957;
    private static final long SECONDS_TO_2000 = DAYS_TO_2000 * 86_400;
    private static final BigInteger TEN_THOUSAND = BigInteger.valueOf(10_000);

    private final Encoder encoder;

    /** Only the forms that may be written to a column of another type, or that are common in keys, have one. */
    private final @Nullable Function<byte[], Object> decoder;

    private BinaryCodec(Encoder encoder, @Nullable Function<byte[], Object> decoder) {
        this.encoder = encoder;
        this.decoder = decoder;
    }

    /** The codec of a {@link BinaryValue#type}. That of any other type declines every value. */
    public static BinaryCodec of(String type) {
        return switch (type) {
            case "bool" ->
                new BinaryCodec(
                        (value, out) ->
                                value instanceof Boolean b && done(out.value(1).put((byte) (b ? 1 : 0))),
                        null);
            case "int2" ->
                new BinaryCodec(
                        (value, out) ->
                                fits(value, Short.SIZE) && done(out.value(2).putShort(((Number) value).shortValue())),
                        bytes -> wrap(bytes).getShort());
            case "int4" ->
                new BinaryCodec(
                        (value, out) ->
                                fits(value, Integer.SIZE) && done(out.value(4).putInt(((Number) value).intValue())),
                        bytes -> wrap(bytes).getInt());
            case "int8" ->
                new BinaryCodec(
                        (value, out) ->
                                fits(value, Long.SIZE) && done(out.value(8).putLong(((Number) value).longValue())),
                        bytes -> wrap(bytes).getLong());
            case "float4" ->
                new BinaryCodec(
                        (value, out) ->
                                value instanceof Float f && done(out.value(4).putFloat(f)),
                        null);
            case "float8" ->
                new BinaryCodec(
                        (value, out) ->
                                value instanceof Double d && done(out.value(8).putDouble(d)),
                        null);
            case "numeric" -> new BinaryCodec(BinaryCodec::numeric, ByteConverter::numeric);
            case "text" ->
                new BinaryCodec(
                        (value, out) -> bytes(TextForms.utf8(TextForms.of(value)), out),
                        bytes -> new String(bytes, UTF_8));
            case "jsonb" ->
                new BinaryCodec((value, out) -> bytes(TextForms.utf8("\1" + TextForms.of(value)), out), null);
            case "bytea" ->
                new BinaryCodec((value, out) -> value instanceof byte[] data && bytes(data, out), bytes -> bytes);
            case "uuid" ->
                new BinaryCodec(
                        (value, out) -> value instanceof UUID id
                                && done(out.value(16)
                                        .putLong(id.getMostSignificantBits())
                                        .putLong(id.getLeastSignificantBits())),
                        bytes -> new UUID(wrap(bytes).getLong(), wrap(bytes).getLong(Long.BYTES)));
            case "date" ->
                new BinaryCodec(
                        (value, out) -> value instanceof LocalDate date
                                && Math.abs(date.getYear()) < 200_000
                                && done(out.value(4).putInt((int) (date.toEpochDay() - DAYS_TO_2000))),
                        bytes -> LocalDate.ofEpochDay(DAYS_TO_2000 + wrap(bytes).getInt()));
            case "time" ->
                new BinaryCodec(
                        (value, out) -> value instanceof LocalTime time
                                && time.toNanoOfDay() % 1000 == 0
                                && done(out.value(8).putLong(time.toNanoOfDay() / 1000)),
                        null);
            case "timestamp" ->
                new BinaryCodec(
                        (value, out) ->
                                value instanceof LocalDateTime time && instant(time.toInstant(ZoneOffset.UTC), out),
                        null);
            case "timestamptz" ->
                new BinaryCodec(
                        (value, out) -> value instanceof OffsetDateTime time
                                ? instant(time.toInstant(), out)
                                : value instanceof Instant moment && instant(moment, out),
                        null);
            default -> new BinaryCodec((value, out) -> false, null);
        };
    }

    /** Writes a non-null value. Returns false, having written nothing, if only the server can read it for this type. */
    public boolean write(Object value, CopyBuffer out) {
        return encoder.write(value, out);
    }

    public static Object decode(BinaryValue value) {
        Function<byte[], Object> decoder = of(value.type()).decoder;
        if (decoder == null) {
            throw new UnfitValue("the column no longer has the type " + value.type() + ". Start again");
        }
        return decoder.apply(value.bytes());
    }

    private static boolean done(ByteBuffer unused) {
        return true;
    }

    private static boolean bytes(byte[] data, CopyBuffer out) {
        return done(out.value(data.length).put(data));
    }

    private static boolean fits(Object value, int bits) {
        if (!(value instanceof Long || value instanceof Integer || value instanceof Short || value instanceof Byte)) {
            return false;
        }
        long above = ((Number) value).longValue() >> (bits - 1);
        return above == 0 || above == -1;
    }

    private static boolean instant(Instant time, CopyBuffer out) {
        long seconds = time.getEpochSecond() - SECONDS_TO_2000;
        return Math.abs(seconds) < Long.MAX_VALUE / 1_000_001
                && time.getNano() % 1000 == 0
                && done(out.value(8).putLong(seconds * 1_000_000 + time.getNano() / 1000));
    }

    /** Writes the number of digits, the first digit's weight, the sign, the scale, and then the digits in base 10,000. */
    private static boolean numeric(Object value, CopyBuffer out) {
        BigDecimal number = value instanceof BigDecimal decimal
                ? decimal
                : value instanceof BigInteger whole
                        ? new BigDecimal(whole)
                        : fits(value, Long.SIZE) ? BigDecimal.valueOf(((Number) value).longValue()) : null;
        if (number == null || number.precision() > 1000 || Math.abs((long) number.scale()) > 1000) {
            return false;
        }
        int scale = Math.max(0, number.scale());
        int fractionGroups = (scale + 3) / 4;
        BigInteger rest = number.abs().setScale(fractionGroups * 4).unscaledValue();
        short[] digits = new short[rest.bitLength() / 13 + 1];
        int count = 0;
        while (rest.bitLength() >= Long.SIZE) {
            BigInteger[] split = rest.divideAndRemainder(TEN_THOUSAND);
            digits[count++] = split[1].shortValue();
            rest = split[0];
        }
        for (long small = rest.longValue(); small > 0; small /= 10_000) {
            digits[count++] = (short) (small % 10_000);
        }
        ByteBuffer bytes = out.value(8 + 2 * count)
                .putShort((short) count)
                .putShort((short) (count - fractionGroups - 1))
                .putShort((short) (number.signum() < 0 ? 0x4000 : 0))
                .putShort((short) scale);
        for (int i = count - 1; i >= 0; i--) {
            bytes.putShort(digits[i]);
        }
        return true;
    }
}

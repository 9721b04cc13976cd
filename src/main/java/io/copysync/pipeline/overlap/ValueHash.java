package io.copysync.pipeline.overlap;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.BinaryValue;
import io.copysync.postgres.PgType;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ShortBuffer;
import java.util.HexFormat;
import java.util.Optional;
import java.util.zip.CRC32;

/** Hashes the values of one kind of column. A value has one hash whether it comes as text, as a Java object or in binary. */
enum ValueHash {
    /** Hashes the last eight decimal digits, which every form gives cheaply. */
    INTEGER {
        @Override
        long of(Object value) {
            if (value instanceof BinaryValue binary) {
                return binary.type().equals("numeric")
                        ? lastDigitsOfNumeric(binary.bytes())
                        : lastDigits(signed(binary.bytes()));
            }
            if (value instanceof Long || value instanceof Integer) {
                return lastDigits(((Number) value).longValue());
            }
            String text =
                    value instanceof BigDecimal decimal ? decimal.toBigInteger().toString() : value.toString();
            long digits = 0;
            for (int i = 0; i < text.length(); i++) {
                digits = Character.isDigit(text.charAt(i)) ? (digits * 10 + text.charAt(i) - '0') % DIGITS : digits;
            }
            return digits;
        }
    },
    /** Ignores trailing spaces, as {@code character(n)} does. */
    TEXT {
        @Override
        long of(Object value) {
            byte[] bytes = value instanceof BinaryValue binary
                    ? binary.bytes()
                    : value.toString().getBytes(UTF_8);
            int length = bytes.length;
            while (length > 0 && bytes[length - 1] == ' ') {
                length--;
            }
            return checksum(bytes, length);
        }
    },
    BYTES {
        @Override
        long of(Object value) {
            byte[] bytes = value instanceof BinaryValue binary
                    ? binary.bytes()
                    : value instanceof byte[] raw
                            ? raw
                            : HexFormat.of()
                                    .parseHex(
                                            value.toString().replace("\\x", "").replace("-", ""));
            return checksum(bytes, bytes.length);
        }
    };

    private static final long DIGITS = 100_000_000;

    /** Empty for a type whose equal values may have several spellings. */
    static Optional<ValueHash> forType(String name) {
        PgType type = PgType.parse(name);
        return switch (type.family()) {
            case INTEGER -> Optional.of(INTEGER);
            case DECIMAL -> Optional.of(INTEGER).filter(whole -> type.size() != null && type.scale() == 0);
            case TEXT -> Optional.of(TEXT);
            case UUID, BYTES -> Optional.of(BYTES);
            default -> Optional.empty();
        };
    }

    abstract long of(Object value);

    private static long lastDigits(long number) {
        return Math.abs(number % DIGITS);
    }

    private static long signed(byte[] bigEndian) {
        long number = bigEndian[0];
        for (int i = 1; i < bigEndian.length; i++) {
            number = number << 8 | (bigEndian[i] & 0xff);
        }
        return number;
    }

    /** A binary numeric is a count, a weight, a sign and a scale, followed by digits in base 10,000. */
    private static long lastDigitsOfNumeric(byte[] bytes) {
        ShortBuffer fields = ByteBuffer.wrap(bytes).asShortBuffer();
        int count = fields.get(0);
        int weight = fields.get(1);
        long digits = 0;
        for (int i = Math.max(0, weight - 1); i <= weight; i++) {
            digits = digits * 10_000 + (i < count ? fields.get(4 + i) : 0);
        }
        return digits;
    }

    private static long checksum(byte[] bytes, int length) {
        CRC32 crc = new CRC32();
        crc.update(bytes, 0, length);
        return crc.getValue();
    }
}

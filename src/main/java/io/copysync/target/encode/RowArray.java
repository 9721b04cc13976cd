package io.copysync.target.encode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.postgres.CopyBuffer;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Encodes rows as one array of a composite type, to be a statement's parameter. The values are those that COPY would
 * get, and the server reads a composite's fields with the same functions and type modifiers as COPY's columns.
 */
public final class RowArray {
    /**
     * The OIDs of a composite type.
     *
     * @param array its array type
     * @param fields the type of each of its fields
     */
    public record Type(int composite, int array, List<Integer> fields) {}

    /** A double quote inside the array's quotes. */
    private static final byte[] QUOTE = {'\\', '"'};

    private final RowEncoder encoder;
    private final Type type;

    public RowArray(List<Field> fields, Type type) {
        this.encoder = new RowEncoder(fields);
        this.type = type;
    }

    /**
     * Returns the array's binary form as a {@code byte[]}, or else its text form as a {@code String}. It returns
     * nothing if no single form holds all rows, which COPY must then take or reject.
     */
    public Optional<Object> encode(List<Row> rows) throws SQLException {
        CopyBuffer line = new CopyBuffer();
        CopyBuffer out = new CopyBuffer();
        // One dimension, no NULL elements, the elements' type, the length and the lower bound.
        out.room(5 * Integer.BYTES)
                .putInt(1)
                .putInt(0)
                .putInt(type.composite())
                .putInt(rows.size())
                .putInt(1);
        for (int i = 0; i < rows.size(); i++) {
            line.cutTo(0);
            if (!encoder.binary(rows.get(i), line)) {
                return text(rows);
            }
            appendBinary(line, out);
        }
        return Optional.of(Arrays.copyOf(out.array(), out.size()));
    }

    /** Turns a row of binary COPY into a record, which has a wider field count and a type before each value. */
    private void appendBinary(CopyBuffer line, CopyBuffer out) {
        List<Integer> fields = type.fields();
        ByteBuffer record = out.value(line.size() - Short.BYTES + Integer.BYTES * (1 + fields.size()))
                .putInt(fields.size());
        byte[] values = line.array();
        for (int i = 0, offset = Short.BYTES; i < fields.size(); i++) {
            int size = Integer.BYTES + Math.max(0, PackedRow.lengthAt(values, offset));
            record.putInt(fields.get(i)).put(values, offset, size);
            offset += size;
        }
    }

    private Optional<Object> text(List<Row> rows) {
        CopyBuffer line = new CopyBuffer();
        CopyBuffer out = new CopyBuffer();
        try {
            for (Row row : rows) {
                line.cutTo(0);
                encoder.text(row, line);
                byte separator = (byte) (out.size() == 0 ? '{' : ',');
                // No byte grows to more than five: a separator becomes two escaped quotes and a comma.
                appendText(line, out.room(5 * line.size() + 8).put(separator));
            }
            out.room(1).put((byte) '}');
            return Optional.of(UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(out.array(), 0, out.size()))
                    .toString());
        } catch (SQLException | CharacterCodingException e) {
            return Optional.empty();
        }
    }

    /** Turns a line of text COPY into a record's literal, quoted as an element of an array. */
    private static void appendText(CopyBuffer line, ByteBuffer out) {
        byte[] text = line.array();
        out.put((byte) '"').put((byte) '(');
        for (int i = 0; i < line.size(); i++) {
            if (text[i] == '\\' && text[i + 1] == 'N') {
                i += 2;
            } else {
                out.put(QUOTE);
                for (; text[i] != '\t' && text[i] != '\n'; i++) {
                    appendByte(text[i] == '\\' ? unescaped(text[++i]) : text[i], out);
                }
                out.put(QUOTE);
            }
            out.put((byte) (text[i] == '\t' ? ',' : ')'));
        }
        out.put((byte) '"');
    }

    /** A quote or backslash is escaped for the record, and both bytes of that again for the array. */
    private static void appendByte(byte value, ByteBuffer out) {
        if (value == '"' || value == '\\') {
            out.put((byte) '\\').put((byte) '\\').put((byte) '\\');
        }
        out.put(value);
    }

    private static byte unescaped(byte letter) {
        return switch (letter) {
            case 'n' -> '\n';
            case 'r' -> '\r';
            case 't' -> '\t';
            default -> letter;
        };
    }
}

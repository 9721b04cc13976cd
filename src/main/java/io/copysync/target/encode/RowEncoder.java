package io.copysync.target.encode;

import static java.util.Objects.requireNonNull;

import io.copysync.event.BinaryValue;
import io.copysync.event.ExtendedRow;
import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.postgres.BinaryCodec;
import io.copysync.postgres.CopyBuffer;
import io.copysync.postgres.ObjectNames;
import io.copysync.postgres.RefusedValue;
import io.copysync.postgres.TextForms;
import io.copysync.postgres.UnfitValue;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Encodes the fields of rows, in either of COPY's forms. Fields must be in the order of their values in a row. */
final class RowEncoder {
    private final Field[] fields;
    private final BinaryCodec[] codecs;
    private final boolean rewritesText;
    private final List<@Nullable UnaryOperator<Object>> guards = new ArrayList<>();

    /** The last layout whose binary types were found to equal the fields', so that its bytes can be copied. */
    private PackedRow.@Nullable Layout passing;

    RowEncoder(List<Field> fields) {
        this.fields = fields.toArray(Field[]::new);
        this.codecs =
                fields.stream().map(field -> BinaryCodec.of(field.binaryType())).toArray(BinaryCodec[]::new);
        fields.forEach(field -> guards.add(field.shortensNames() ? RowEncoder::shortNames : RoundingGuard.of(field)));
        this.rewritesText = fields.stream().anyMatch(Field::shortensNames);
    }

    /** Returns false, having written nothing, if a value has no binary form. */
    boolean binary(Row row, CopyBuffer out) throws SQLException {
        int start = out.size();
        out.room(Short.BYTES).putShort((short) fields.length);
        boolean written;
        if (row instanceof PackedRow packed) {
            written = packed.layout().binaryTypes() != null
                    && (passes(packed) ? pass(packed, out) : encode(row.values(), out));
        } else if (row instanceof ExtendedRow extended && passes(extended.packed())) {
            written = pass(extended, out);
        } else {
            written = encode(row.values(), out);
        }
        if (!written) {
            out.cutTo(start);
        }
        return written;
    }

    void text(Row row, CopyBuffer out) throws SQLException {
        if (!rewritesText
                && row instanceof PackedRow packed
                && packed.isWhole()
                && packed.layout().binaryTypes() == null) {
            passText(packed, out);
            return;
        }
        @Nullable Object[] values = row.values();
        for (int i = 0; i < fields.length; i++) {
            try {
                Object value = checked(i, values[fields[i].index()]);
                if (value == null) {
                    writeNull(out);
                } else {
                    byte[] text = TextForms.utf8(TextForms.of(value));
                    out.escape(text, 0, text.length);
                }
            } catch (UnfitValue e) {
                throw rejection(i, e);
            }
            endField(i, out);
        }
    }

    @SuppressWarnings("ReferenceEquality") // All rows of a table share one layout.
    private boolean passes(PackedRow row) {
        if (row.layout() != passing) {
            List<String> types = requireNonNull(row.layout().binaryTypes());
            if (!Stream.of(fields)
                    .allMatch(field ->
                            field.index() >= types.size() || field.binaryType().equals(types.get(field.index())))) {
                return false;
            }
            passing = row.layout();
        }
        return row.isWhole();
    }

    private boolean pass(PackedRow row, CopyBuffer out) {
        if (fields.length == row.size()) {
            out.room(row.end() - row.start()).put(row.data(), row.start(), row.end() - row.start());
            return true;
        }
        passFields(row, out);
        return true;
    }

    private boolean pass(ExtendedRow row, CopyBuffer out) throws SQLException {
        for (int i = passFields(row.packed(), out); i < fields.length; i++) {
            if (!encode(i, row.get(fields[i].index()), out)) {
                return false;
            }
        }
        return true;
    }

    /** Copies the fields that lie within the row, and returns how many those are. */
    private int passFields(PackedRow row, CopyBuffer out) {
        int i = 0;
        for (int column = 0, offset = row.start(); i < fields.length && column < row.size(); column++) {
            int end = row.after(offset);
            if (column == fields[i].index()) {
                out.room(end - offset).put(row.data(), offset, end - offset);
                i++;
            }
            offset = end;
        }
        return i;
    }

    private void passText(PackedRow row, CopyBuffer out) {
        for (int column = 0, offset = row.start(), i = 0; i < fields.length; column++) {
            int end = row.after(offset);
            if (column == fields[i].index()) {
                if (row.lengthAt(offset) < 0) {
                    writeNull(out);
                } else {
                    out.escape(row.data(), offset + Integer.BYTES, end);
                }
                endField(i++, out);
            }
            offset = end;
        }
    }

    private boolean encode(@Nullable Object[] values, CopyBuffer out) throws SQLException {
        for (int i = 0; i < fields.length; i++) {
            if (!encode(i, values[fields[i].index()], out)) {
                return false;
            }
        }
        return true;
    }

    private boolean encode(int field, @Nullable Object given, CopyBuffer out) throws SQLException {
        try {
            Object value = checked(field, given);
            if (value == null) {
                out.room(Integer.BYTES).putInt(PackedRow.NULL_LENGTH);
                return true;
            }
            if (value instanceof BinaryValue binary && binary.type().equals(fields[field].binaryType())) {
                out.value(binary.bytes().length).put(binary.bytes());
                return true;
            }
            return codecs[field].write(value instanceof BinaryValue other ? BinaryCodec.decode(other) : value, out);
        } catch (UnfitValue e) {
            throw rejection(field, e);
        }
    }

    private @Nullable Object checked(int field, @Nullable Object value) {
        if (value == Row.UNCHANGED) {
            throw new UnfitValue("the source omitted this value, and the target has no row to take it from");
        }
        RefusedValue.check(value);
        UnaryOperator<Object> guard = guards.get(field);
        return guard == null || value == null || value instanceof BinaryValue ? value : guard.apply(value);
    }

    private static Object shortNames(Object value) {
        return value instanceof String names ? ObjectNames.withoutPublicSchema(names) : value;
    }

    private static void writeNull(CopyBuffer out) {
        out.room(2).put((byte) '\\').put((byte) 'N');
    }

    private void endField(int field, CopyBuffer out) {
        out.room(1).put((byte) (field == fields.length - 1 ? '\n' : '\t'));
    }

    /** Uses SQLSTATE class 22, so that callers handle it like a value that the server rejected. */
    private SQLException rejection(int field, UnfitValue cause) {
        return new SQLException("Column " + fields[field].name() + ": " + cause.getMessage() + ".", "22000");
    }
}

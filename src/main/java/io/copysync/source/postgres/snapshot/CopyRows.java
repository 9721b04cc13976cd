package io.copysync.source.postgres.snapshot;

import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** Reads the messages of one COPY TO, each of which is a row, without decoding its values. */
final class CopyRows {
    private static final int BINARY_HEADER = 19;
    private static final String ESCAPES = "btnvfr";

    private final PackedRow.Layout layout;
    private int header = BINARY_HEADER;

    CopyRows(PackedRow.Layout layout) {
        this.layout = layout;
    }

    /** Null for the message that ends binary data. */
    @Nullable
    Row decode(byte[] message) {
        if (layout.binaryTypes() == null) {
            return text(message);
        }
        int start = header;
        header = 0;
        return message[start] < 0 ? null : new PackedRow(layout, message, start + Short.BYTES, message.length, true);
    }

    private Row text(byte[] line) {
        ByteBuffer out = ByteBuffer.allocate(line.length + Integer.BYTES * layout.size());
        int at = 0;
        for (int column = 0; column < layout.size(); column++, at++) {
            if (line[at] == '\\' && line[at + 1] == 'N') {
                out.putInt(PackedRow.NULL_LENGTH);
                at += 2;
                continue;
            }
            int start = out.position();
            out.putInt(0);
            for (; line[at] != '\t' && line[at] != '\n'; at++) {
                out.put(line[at] == '\\' ? unescape(line[++at]) : line[at]);
            }
            out.putInt(start, out.position() - start - Integer.BYTES);
        }
        return new PackedRow(layout, out.array(), 0, out.position(), true);
    }

    /** The six letters stand for the codes from backspace on, in order. */
    private static byte unescape(byte letter) {
        int index = ESCAPES.indexOf(letter);
        return index < 0 ? letter : (byte) ('\b' + index);
    }
}

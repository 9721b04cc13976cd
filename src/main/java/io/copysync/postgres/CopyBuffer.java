package io.copysync.postgres;

import java.nio.ByteBuffer;

/** A growing array of bytes, written in network order. */
public final class CopyBuffer {
    private static final int SMALLEST_GROWTH = 16 * 1024;

    private ByteBuffer bytes = ByteBuffer.allocate(4096);

    public int size() {
        return bytes.position();
    }

    public byte[] array() {
        return bytes.array();
    }

    public void cutTo(int size) {
        bytes.position(size);
    }

    /** Makes room for this many more bytes, and returns the buffer to write them to. */
    public ByteBuffer room(int more) {
        if (bytes.remaining() < more) {
            long needed = (long) size() + more;
            int capacity = (int) Math.min(Integer.MAX_VALUE - 8, needed + Math.max(needed / 4, SMALLEST_GROWTH));
            bytes = ByteBuffer.allocate(capacity).put(bytes.flip());
        }
        return bytes;
    }

    /** Writes a binary value's length, and makes room for its bytes. */
    public ByteBuffer value(int length) {
        return room(Integer.BYTES + length).putInt(length);
    }

    /** Writes UTF-8 text with the escapes of COPY's text format. */
    public void escape(byte[] text, int from, int to) {
        int plain = from;
        for (int i = from; i < to; i++) {
            byte b = text[i];
            if (b == '\\' || b == '\n' || b == '\r' || b == '\t') {
                byte letter = (byte) (b == '\n' ? 'n' : b == '\r' ? 'r' : b == '\t' ? 't' : '\\');
                room(i - plain + 2).put(text, plain, i - plain).put((byte) '\\').put(letter);
                plain = i + 1;
            }
        }
        room(to - plain).put(text, plain, to - plain);
    }
}

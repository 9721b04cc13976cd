package io.copysync.source.postgres.slot;

/**
 * Converts log sequence numbers to and from PostgreSQL's text. Reading from an LSN yields every transaction whose commit
 * record starts at or after it.
 */
public final class Lsn {
    private Lsn() {}

    public static long parse(String text) {
        int slash = text.indexOf('/');
        return Long.parseLong(text, 0, slash, 16) << 32 | Long.parseLong(text, slash + 1, text.length(), 16);
    }

    /** Runs twice for every commit, so it writes the digits itself. */
    public static String format(long lsn) {
        char[] text = new char[17];
        int start = prependHex(text, text.length, lsn & 0xFFFF_FFFFL);
        text[--start] = '/';
        start = prependHex(text, start, lsn >>> 32);
        return new String(text, start, text.length - start);
    }

    private static int prependHex(char[] text, int end, long value) {
        int start = end;
        for (long rest = value; rest != 0 || start == end; rest >>>= 4) {
            text[--start] = "0123456789ABCDEF".charAt((int) (rest & 0xF));
        }
        return start;
    }
}

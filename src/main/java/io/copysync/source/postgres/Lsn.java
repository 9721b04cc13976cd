package io.copysync.source.postgres;

import java.util.Locale;
import org.postgresql.replication.LogSequenceNumber;

/** Log positions as PostgreSQL prints them. A position admits every commit whose record starts at or after it. */
public final class Lsn {
    private Lsn() {}

    public static long parse(String text) {
        return LogSequenceNumber.valueOf(text).asLong();
    }

    /** The driver's own method takes a format string, which costs too much for every commit. */
    public static String format(long lsn) {
        return (Long.toHexString(lsn >>> 32) + "/" + Integer.toHexString((int) lsn)).toUpperCase(Locale.ROOT);
    }
}

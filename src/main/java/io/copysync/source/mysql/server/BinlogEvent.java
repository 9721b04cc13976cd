package io.copysync.source.mysql.server;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;

/**
 * A binlog event whose body has not been decoded.
 *
 * @param seconds when its statement began
 * @param next the low 32 bits of the offset after it; 0 for an event that is in no file
 * @param serverId of the server on which its transaction began
 * @param flags those of its header
 * @param body without header and checksum
 */
@SuppressWarnings("ArrayRecordComponent")
public // Events are never compared.
record BinlogEvent(int type, long seconds, long next, int serverId, int flags, byte[] body) {
    public static final int HEADER_BYTES = 19;

    public static final int QUERY = 2;
    public static final int ROTATE = 4;
    public static final int FORMAT_DESCRIPTION = 15;
    public static final int XID = 16;
    public static final int EXECUTE_LOAD_QUERY = 18;
    public static final int TABLE_MAP = 19;
    public static final int WRITE_ROWS_V1 = 23;
    public static final int UPDATE_ROWS_V1 = 24;
    public static final int DELETE_ROWS_V1 = 25;
    public static final int INCIDENT = 26;
    public static final int HEARTBEAT = 27;
    public static final int WRITE_ROWS = 30;
    public static final int DELETE_ROWS = 32;
    public static final int GTID = 33;
    public static final int ANONYMOUS_GTID = 34;
    public static final int XA_PREPARE = 38;
    public static final int PREVIOUS_GTIDS = 35;
    public static final int PARTIAL_UPDATE_ROWS = 39;
    public static final int TRANSACTION_PAYLOAD = 40;
    public static final int HEARTBEAT_V2 = 41;
    public static final int TAGGED_GTID = 42;
    public static final int MARIADB_GTID = 162;
    public static final int MARIADB_GTID_LIST = 163;
    public static final int COMPRESSED_QUERY = 165;
    public static final int COMPRESSED_WRITE_ROWS = 166;
    public static final int COMPRESSED_UPDATE_ROWS = 167;
    public static final int COMPRESSED_DELETE_ROWS = 168;

    /** Events that neither change rows nor end a transaction: notes, GTID lists, and the context of logged statements. */
    private static final Set<Integer> WITHOUT_EFFECT =
            Set.of(3, 5, 9, 11, 13, 14, 17, 28, 29, 35, 36, 37, 160, 161, 163, 164);

    private static final int THREAD_SPECIFIC = 0x04;
    private static final int IGNORABLE = 0x80;

    /** Whether a reader may pass over this event: its type is known to be harmless, or the server marks it so. */
    public boolean isIgnorable() {
        return WITHOUT_EFFECT.contains(type) || (flags & IGNORABLE) != 0;
    }

    /** Whether its statement depends on its session, as one that names a temporary table does. */
    public boolean isThreadSpecific() {
        return (flags & THREAD_SPECIFIC) != 0;
    }

    public ByteBuffer buffer() {
        return ByteBuffer.wrap(body).order(ByteOrder.LITTLE_ENDIAN);
    }

    /** Whether it is the part of a file's header that lists the GTIDs before that file. */
    public boolean listsGtids() {
        return type == PREVIOUS_GTIDS || type == MARIADB_GTID_LIST;
    }

    public boolean holdsRows() {
        return (type >= WRITE_ROWS_V1 && type <= DELETE_ROWS_V1)
                || (type >= WRITE_ROWS && type <= DELETE_ROWS)
                || type == PARTIAL_UPDATE_ROWS;
    }

    /** The table id, which a table map assigns and the row events after it refer to. */
    public long tableNumber() {
        return buffer().getLong() & 0xFFFF_FFFF_FFFFL;
    }

    public long weight() {
        return 64L + body.length;
    }
}

package io.copysync.source.debezium.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;

/** A statement in the binlog, and the session's default database. */
record Query(String database, Tokens sql) {
    private static final long NO_BACKSLASH_ESCAPES = 1L << 20;
    private static final int POST_HEADER_BYTES = 13;
    private static final int LOAD_HEADER_BYTES = 13;

    static Query of(BinlogEvent event, CharacterSets charsets) {
        ByteBuffer in = event.buffer();
        int databaseLength = Byte.toUnsignedInt(in.get(8));
        int variables = POST_HEADER_BYTES + (event.type() == BinlogEvent.EXECUTE_LOAD_QUERY ? LOAD_HEADER_BYTES : 0);
        int databaseAt = variables + Short.toUnsignedInt(in.getShort(11));
        long mode = 0;
        int collation = 0;
        // Session variables, each after its code. Servers write these first, and the client's collation last of them.
        for (in.position(variables); collation == 0 && in.position() < databaseAt; ) {
            switch (in.get()) {
                case 0, 3 -> in.getInt();
                case 1 -> mode = in.getLong();
                case 6 -> in.position(Byte.toUnsignedInt(in.get()) + in.position());
                case 4 -> collation = Short.toUnsignedInt(in.getShort());
                default -> in.position(databaseAt);
            }
        }
        byte[] text = Arrays.copyOfRange(event.body(), databaseAt + databaseLength + 1, event.body().length);
        return new Query(
                new String(event.body(), databaseAt, databaseLength, UTF_8),
                Tokens.of(charsets.statement(text, collation), (mode & NO_BACKSLASH_ESCAPES) == 0));
    }
}

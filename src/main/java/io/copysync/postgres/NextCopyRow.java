package io.copysync.postgres;

import java.io.IOException;
import java.lang.reflect.InaccessibleObjectException;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.PGStream;
import org.postgresql.core.QueryExecutorBase;
import org.postgresql.core.VisibleBufferedInputStream;

/**
 * Tells the size of a COPY's next row before the driver allocates it. pgjdbc has no call for that, so this looks into its
 * receive buffer. {@code CopyMemoryIT} fails if an upgrade hides that buffer.
 */
public final class NextCopyRow {
    private static final int HEADER = 1 + Integer.BYTES;

    private final @Nullable VisibleBufferedInputStream input;

    public NextCopyRow(Connection connection) throws SQLException {
        this.input = inputOf(connection.unwrap(BaseConnection.class));
    }

    /** Waits for the row to begin. Returns 0 if the COPY ends instead, and {@link Long#MAX_VALUE} if the size is unknown. */
    public long bytes() throws SQLException {
        try {
            if (input == null || !input.ensureBytes(HEADER)) {
                return Long.MAX_VALUE;
            }
        } catch (IOException e) {
            throw new SQLException("The connection failed during a COPY: " + e.getMessage(), "08006", e);
        }
        byte[] buffer = input.getBuffer();
        return switch (buffer[input.getIndex()]) {
            case 'd' -> ByteBuffer.wrap(buffer).getInt(input.getIndex() + 1) - Integer.BYTES;
            case 'c', 'E' -> 0;
            default -> Long.MAX_VALUE;
        };
    }

    /** Null if an embedding program's driver is built otherwise. */
    private static @Nullable VisibleBufferedInputStream inputOf(BaseConnection connection) {
        try {
            Object stream = field(QueryExecutorBase.class, "pgStream", connection.getQueryExecutor());
            return (VisibleBufferedInputStream) field(PGStream.class, "pgInput", stream);
        } catch (ReflectiveOperationException | InaccessibleObjectException e) {
            return null;
        }
    }

    private static Object field(Class<?> type, String name, Object of) throws ReflectiveOperationException {
        var field = type.getDeclaredField(name);
        field.setAccessible(true);
        return field.get(of);
    }
}

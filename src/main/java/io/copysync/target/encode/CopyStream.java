package io.copysync.target.encode;

import io.copysync.event.Row;
import io.copysync.postgres.CopyBuffer;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.CopyIn;

/** Sends rows into one table by COPY. It starts in binary, and goes on in text from the first row that needs it. */
public final class CopyStream implements AutoCloseable {
    private static final byte[] BINARY_HEADER = {
        'P', 'G', 'C', 'O', 'P', 'Y', '\n', (byte) 0xff, '\r', '\n', 0, 0, 0, 0, 0, 0, 0, 0, 0
    };
    private static final int CHUNK = 64 * 1024;

    /** Otherwise each of a copy's workers would keep room for the largest row that it has met. */
    private static final long LARGEST_BUFFER_KEPT = Runtime.getRuntime().maxMemory() / 256;

    private final Connection connection;
    private final String statement;
    private final String options;
    private final RowEncoder encoder;
    private CopyBuffer buffer = new CopyBuffer();
    private @Nullable CopyIn copy;
    private boolean binary = true;
    private boolean empty = true;
    private long stored;

    /**
     * Sends nothing until there is a row.
     *
     * @param table quoted
     * @param columns the table's column for each field
     * @param options further options, each after a comma
     */
    public CopyStream(Connection connection, String table, List<String> columns, List<Field> fields, String options) {
        this.connection = connection;
        this.statement = "COPY " + table + " (" + Sql.quote(columns) + ") FROM STDIN";
        this.options = options;
        this.encoder = new RowEncoder(fields);
        buffer.room(BINARY_HEADER.length).put(BINARY_HEADER);
    }

    public void write(Row row) throws SQLException {
        if (binary && !encoder.binary(row, buffer)) {
            finish();
            binary = false;
            buffer.cutTo(0);
        }
        if (!binary) {
            encoder.text(row, buffer);
        }
        empty = false;
        if (buffer.size() >= CHUNK) {
            send();
        }
    }

    /** Ends the COPY, and returns how many rows the server says it has stored. */
    public long finish() throws SQLException {
        if (!empty) {
            if (binary) {
                buffer.room(Short.BYTES).putShort((short) -1);
            }
            stored += send().endCopy();
            copy = null;
            empty = true;
        }
        return stored;
    }

    /** Cancels a COPY that was not finished, so that the connection can be used again. */
    @Override
    public void close() throws SQLException {
        if (copy != null && copy.isActive()) {
            copy.cancelCopy();
        }
    }

    private CopyIn send() throws SQLException {
        if (copy == null) {
            String format = " WITH (FORMAT " + (binary ? "binary" : "text") + options + ")";
            copy = PgDriver.copyApi(connection).copyIn(statement + format);
        }
        copy.writeToCopy(buffer.array(), 0, buffer.size());
        if (buffer.size() > LARGEST_BUFFER_KEPT) {
            buffer = new CopyBuffer();
        }
        buffer.cutTo(0);
        return copy;
    }
}

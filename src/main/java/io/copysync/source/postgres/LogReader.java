package io.copysync.source.postgres;

import io.copysync.source.live.Ending;
import io.copysync.source.live.StreamPlan;
import java.sql.SQLException;

/** Reads a PostgreSQL slot: the one part in which the {@code pgoutput} and {@code debezium} engines differ. */
public interface LogReader extends AutoCloseable {
    /** Whether it can deliver values in the server's binary form. */
    boolean readsBinary();

    /** Starts the slot at the plan's position, and passes on what it reads until the listener has an ending. */
    Ending read(Slot slot, StreamPlan plan, LogListener listener) throws SQLException;

    /** See {@link LiveSource#acknowledge}. */
    void acknowledge(long lsn);

    /** Passes on the last acknowledgement and frees the slot. It may read again afterwards. */
    @Override
    void close();
}

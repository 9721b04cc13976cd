package io.copysync.source.postgres.stream;

import io.copysync.source.live.Ending;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.table.LogListener;
import java.sql.SQLException;

/** Reads a PostgreSQL slot. This is the only part in which the {@code pgoutput} and {@code debezium} engines differ. */
public interface LogReader extends AutoCloseable {
    /** Is told of each transaction just before the listener commits it. */
    interface CommitObserver {
        /** Takes the LSN at which the commit record starts, and its timestamp as the log has it. */
        void committing(long lsn, long timestamp);
    }

    /** Whether it can deliver values in the server's binary form. */
    boolean readsBinary();

    /** Reads from the position that the listener has reached, until the listener has an ending. */
    Ending read(Slot slot, LogListener listener, CommitObserver commits) throws SQLException;

    /** Lets the source forget its log up to an LSN that is durable in the target. Called from any thread. */
    void acknowledge(long lsn);

    /** Breaks the connection that streams, if there is one, without waiting for anything. Called from any thread. */
    void abort();

    /** Sends the last acknowledgement and frees the slot. The reader may be used again afterwards. */
    @Override
    void close();
}

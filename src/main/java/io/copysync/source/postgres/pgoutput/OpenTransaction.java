package io.copysync.source.postgres.pgoutput;

import io.copysync.postgres.Connections;
import io.copysync.source.live.MessageSpool;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** What the source has streamed of one transaction that has not ended. Each message names its subtransaction. */
final class OpenTransaction implements AutoCloseable {
    /** Limits {@link #surviving} to 16 MB. */
    private static final int MOST_IDS_SPANNED = 1 << 27;

    private final int id;
    private final MessageSpool.Disk disk;

    /** Those of itself and its subtransactions that have changes and are not rolled back, by their distance from its id. */
    private final BitSet surviving = new BitSet();

    private @Nullable MessageSpool spool;
    private @Nullable String whyIncomplete;

    OpenTransaction(int id, MessageSpool.Disk disk) {
        this.id = id;
        this.disk = disk;
    }

    /** Notes that a subtransaction, or the transaction itself, has a change, whether that is kept or not. */
    void changedBy(int subtransaction) {
        if (isInSpan(subtransaction)) {
            surviving.set(subtransaction - id);
        } else {
            giveUp("its subtransactions lie too far apart");
        }
    }

    void rolledBack(int subtransaction) {
        if (isInSpan(subtransaction)) {
            surviving.clear(subtransaction - id);
        }
    }

    boolean survives(int subtransaction) {
        return isInSpan(subtransaction) && surviving.get(subtransaction - id);
    }

    boolean hasChanges() {
        return !surviving.isEmpty();
    }

    int id() {
        return id;
    }

    boolean hasKept() {
        return spool != null;
    }

    IntStream survivingSubtransactions() {
        return surviving.stream().filter(distance -> distance > 0).map(distance -> id + distance);
    }

    void keep(ByteBuffer message) {
        if (whyIncomplete != null) {
            return;
        }
        if (spool == null) {
            spool = new MessageSpool(disk);
        }
        try {
            spool.add(message);
        } catch (IOException e) {
            giveUp("it could not be kept on local disk: " + e.getMessage());
        }
    }

    /** Returns the next of the kept messages, or null after the last. */
    byte @Nullable [] next() throws IOException {
        return spool == null ? null : spool.next();
    }

    /** Frees what was kept, and keeps nothing more. If the transaction commits, the source must send it again. */
    void giveUp(String why) {
        whyIncomplete = why;
        close();
    }

    /** Null unless it was given up. */
    @Nullable
    String whyIncomplete() {
        return whyIncomplete;
    }

    /** Frees the messages that were kept so far. More may be kept afterwards. */
    @Override
    public void close() {
        Connections.discard(spool);
        spool = null;
    }

    /** A subtransaction gets its id after its parent. The subtraction also holds where ids wrap around. */
    private boolean isInSpan(int subtransaction) {
        return Integer.compareUnsigned(subtransaction - id, MOST_IDS_SPANNED) < 0;
    }
}

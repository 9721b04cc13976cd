package io.copysync.source.changelog.infer;

import io.copysync.source.changelog.json.BadRecord;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Remembers which row the current source transaction has last written under each key. Under a deferrable key two rows may
 * share a key until the commit, and in the target the later one has replaced the earlier. A change to that earlier row must
 * then leave the key alone. Keys and rows are given as digests.
 */
final class KeyHolders {
    private static final int BYTES_PER_KEY = 100;
    private static final long MOST_KEYS = Runtime.getRuntime().maxMemory() / 16 / BYTES_PER_KEY;

    private Map<Long, Long> holders = new LinkedHashMap<>();
    private @Nullable Object transaction;
    private boolean sawSharedKey;
    private boolean forgotSome;

    /** Tells the source transaction of the changes that follow, or null if the log does not. */
    void enter(@Nullable Object id) {
        if (id == null ? transaction != null : !id.equals(transaction)) {
            transaction = id;
            holders = new LinkedHashMap<>();
            sawSharedKey = false;
            forgotSome = false;
        }
    }

    boolean inTransaction() {
        return transaction != null;
    }

    void hold(long key, long row) {
        holders.put(key, row);
        if (holders.size() > MOST_KEYS) {
            holders.remove(holders.keySet().iterator().next());
            forgotSome = true;
        }
    }

    void release(long key) {
        holders.remove(key);
    }

    /** Whether another row has taken this row's key. */
    boolean isDisplaced(long key, long row) {
        Long holder = holders.get(key);
        boolean displaced = holder != null && holder != row;
        sawSharedKey |= displaced;
        if (sawSharedKey && forgotSome) {
            throw new BadRecord("rows share a key within this transaction, which writes more than the " + MOST_KEYS
                    + " rows that this heap can follow. Give Java a larger one, as with JAVA_OPTS=-Xmx8g.");
        }
        return displaced;
    }
}

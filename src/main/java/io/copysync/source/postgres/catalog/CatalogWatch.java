package io.copysync.source.postgres.catalog;

import io.copysync.support.Wait;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Tells a stream whether the source's catalog is still as the last survey saw it. */
public final class CatalogWatch {
    /** Reading one table costs about as much as reading this many more of them in the same queries. */
    private static final int TABLES_PER_READ = 20;

    /** The stream answers nothing meanwhile, so this is well below the usual {@code wal_sender_timeout}. */
    private static final Duration VISIBILITY_WAIT = Duration.ofSeconds(5);

    /** Reads all tables, or the one with this OID. */
    private final Function<@Nullable Long, Catalog.View> reader;

    /** The tables that were read alone since the last full read, and were found to fit. */
    private final Map<Long, Catalog.View> seenAlone = new HashMap<>();

    private Catalog.View seen;

    public CatalogWatch(Catalog.View surveyed, Function<@Nullable Long, Catalog.View> reader) {
        this.reader = reader;
        this.seen = surveyed;
    }

    /** The latest state of a table that was still like the surveyed one. */
    public Optional<CatalogTable> lastSeen(long oid) {
        return Optional.ofNullable(seen.tables().get(oid));
    }

    /** Reads the whole catalog, and returns whether it has just the surveyed tables, unchanged. */
    public boolean allFit() {
        Catalog.View now = reader.apply(null);
        boolean fit = now.tables().keySet().equals(seen.tables().keySet())
                && now.tables().values().stream().allMatch(this::fits);
        if (fit) {
            seen = now;
            seenAlone.clear();
        }
        return fit;
    }

    /**
     * Whether the survey knows all of a table's schema changes up to a commit. It reads the catalog only if it must. The answer
     * is also false if no query sees the commit within a few seconds.
     */
    public boolean fitsAt(long oid, long commit, int transaction) {
        if (latest(oid).covers(commit, transaction)) {
            return true;
        }
        long deadline = System.nanoTime() + VISIBILITY_WAIT.toNanos();
        for (Duration pause = Duration.ofMillis(1); fitsNow(oid); pause = pause.multipliedBy(2)) {
            boolean visible = latest(oid).sees().test(transaction);
            if (visible || System.nanoTime() - deadline >= 0) {
                return visible;
            }
            Wait.sleep(pause);
        }
        return false;
    }

    private Catalog.View latest(long oid) {
        return seenAlone.getOrDefault(oid, seen);
    }

    private boolean fitsNow(long oid) {
        if (seenAlone.size() > seen.tables().size() / TABLES_PER_READ) {
            return allFit();
        }
        Catalog.View now = reader.apply(oid);
        CatalogTable table = now.tables().get(oid);
        boolean fit = table != null && fits(table);
        if (fit) {
            seenAlone.put(oid, now);
        }
        return fit;
    }

    private boolean fits(CatalogTable now) {
        return lastSeen(now.oid()).filter(now::isLike).isPresent();
    }
}

package io.copysync.source.live;

import io.copysync.CopySyncException;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.support.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes a snapshot's sessions give way. A read locks its table against DDL, and once DDL waits for that lock, all of the
 * application's statements queue behind it. A reader cannot notice that, since it may be throttled, or blocked by the
 * target. So a thread with a connection of its own looks twice a second, and ends each session that is in the way.
 *
 * <p>A snapshot also holds back vacuum, so all its sessions are ended once no read has moved for the {@link StallLimit}.
 */
public final class LockWatch implements AutoCloseable {

    private static final Logger LOG = LoggerFactory.getLogger(LockWatch.class);
    private static final Duration POLL = Duration.ofMillis(500);

    /** A server may need a statement for each, so more holds than this take turns. */
    private static final int HOLDS_PER_LOOK = 200;

    /** What differs between servers. None of it may need a privilege beyond those for reading. */
    public interface Server {
        Connection connect() throws SQLException;

        /** Returns those of the holds that the application may be queuing behind. */
        List<Hold> inTheWay(Connection connection, List<Hold> holds) throws SQLException;

        /** Whether the server is working for any of these reads, although no row may come of it for a long time. */
        default boolean worksFor(Connection connection, List<Hold> reads) throws SQLException {
            return false;
        }

        void end(Connection connection, long session) throws SQLException;
    }

    /** The time for which a session holds locks. */
    public final class Hold {
        private final long session;
        private final @Nullable TableName table;
        private volatile long lookedAt = System.nanoTime();
        private volatile boolean gaveWay;

        private Hold(long session, @Nullable TableName table) {
            this.session = session;
            this.table = table;
        }

        public long session() {
            return session;
        }

        /** Null for a session that only keeps a snapshot open. */
        public @Nullable TableName table() {
            return table;
        }

        public boolean gaveWay() {
            return gaveWay;
        }

        /** Stops watching, and returns whether the session can still be used. It may be called more than once. */
        public synchronized boolean release() {
            holds.remove(this);
            return !gaveWay;
        }

        private synchronized boolean giveWay() {
            gaveWay |= holds.contains(this);
            return gaveWay;
        }
    }

    private final Server server;
    private final StallLimit limits;
    private final Duration limit;
    private final Set<Hold> holds = ConcurrentHashMap.newKeySet();
    private final CountDownLatch closed = new CountDownLatch(1);
    private volatile boolean moved;
    private volatile boolean stalled;

    // Only the watch's thread uses these, once it has started.
    private final Thread thread;
    private @Nullable Connection connection;
    private boolean failing;
    private long movedAt = System.nanoTime();

    /** Connects at once, since a source whose application queues soon has no connection left. */
    public LockWatch(Server server, StallLimit limits) throws SQLException {
        this.limits = limits;
        this.limit = limits.take();
        this.server = server;
        this.connection = server.connect();
        this.thread = Threads.start("copysync-lock-watch", this::watch);
    }

    /** Watches a session, by the server's number for it, until the hold is released. */
    public Hold hold(long session, @Nullable TableName table) {
        Hold hold = new Hold(session, table);
        holds.add(hold);
        progressed();
        return hold;
    }

    /** Notes that a read has moved. It is cheap enough for every row. */
    public void progressed() {
        if (!moved) {
            moved = true;
        }
    }

    /** Whether the snapshot was given up because nothing was read from it. */
    public boolean hasStalled() {
        return stalled;
    }

    /** Returns what a read must throw if it has failed because a session gave way. */
    public Snapshot.Postponed postpone(TableName table) {
        if (!stalled) {
            return new Snapshot.Postponed(table, "another session of the source waited for its lock");
        }
        limits.wasTooShort(limit);
        return new Snapshot.Postponed(table, "nothing was read from its snapshot for " + limit.toSeconds() + " s");
    }

    @Override
    public void close() {
        closed.countDown();
        Threads.endsWithin(thread, POLL);
    }

    private void watch() {
        while (!Threads.opensWithin(closed, POLL)) {
            try {
                connection = connection == null ? server.connect() : connection;
                look(connection);
                endIfStalled(connection);
                failing = false;
            } catch (SQLException | CopySyncException e) {
                Connections.discard(connection);
                connection = null;
                if (!failing && closed.getCount() > 0) {
                    LOG.warn(
                            "Cannot see who waits for our locks in the source, and will try again: {}", e.getMessage());
                }
                failing = true;
            }
        }
        Connections.discard(connection);
    }

    private void endIfStalled(Connection open) throws SQLException {
        List<Hold> reads = holds.stream().filter(hold -> hold.table != null).toList();
        if (moved || (!reads.isEmpty() && server.worksFor(open, reads))) {
            moved = false;
            movedAt = System.nanoTime();
        } else if (!holds.isEmpty() && System.nanoTime() - movedAt >= limit.toNanos()) {
            stalled = true;
            LOG.warn(
                    "Letting go of a snapshot in the source, since nothing was read from it for {} s",
                    limit.toSeconds());
            for (Hold hold : holds) {
                end(open, hold);
            }
        }
    }

    /** Returns false if the hold was released in time. */
    private boolean end(Connection open, Hold hold) throws SQLException {
        if (!hold.giveWay()) {
            return false;
        }
        server.end(open, hold.session);
        holds.removeIf(other -> other.session == hold.session);
        return true;
    }

    /** A read that has only just begun is left to finish. */
    private void look(Connection open) throws SQLException {
        long now = System.nanoTime();
        List<Hold> lasting = holds.stream()
                .filter(hold -> now - hold.lookedAt >= POLL.toNanos())
                .sorted(Comparator.comparingLong(hold -> hold.lookedAt - now))
                .limit(HOLDS_PER_LOOK)
                .toList();
        if (lasting.isEmpty()) {
            return;
        }
        lasting.forEach(hold -> hold.lookedAt = now);
        for (Hold hold : server.inTheWay(open, lasting)) {
            if (end(open, hold)) {
                LOG.warn(
                        "Letting go of {} in the source, since another session waits for it",
                        hold.table == null ? "a snapshot" : hold.table);
            }
        }
    }
}

package io.copysync.sync.round;

import io.copysync.CopySyncException;
import io.copysync.postgres.Sql;
import io.copysync.state.StateTable;
import io.copysync.state.TableStateStore;
import io.copysync.state.VerifyBarrier;
import io.copysync.support.Threads;
import io.copysync.sync.status.Lookout;
import io.copysync.target.schema.TargetOutline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks once a second for a reason to end the stream: {@code resync} asks for a copy, {@code verify} for a {@link
 * VerifyBarrier}, someone has altered a target table, or one of the caller's own conditions holds. A look is one statement in the target, from a thread of its
 * own. Unlike a notification, that works on every engine and through any pooler. The sync's thread calls its methods.
 */
public final class RequestWatch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RequestWatch.class);

    /** Comparing an outline reads a row for each column, so only some looks do. */
    private static final int LOOKS_PER_OUTLINE = 5;

    private final CountDownLatch closed = new CountDownLatch(1);
    private final Lookout.Share lookout;
    private final String query;
    private final Thread thread;
    private volatile boolean seen;
    private volatile @Nullable TargetOutline outline;

    /**
     * @param inTarget further reasons, as SQL conditions that work under any search path
     * @param elsewhere a reason that the target does not know. It is not asked after {@link #close}
     */
    public RequestWatch(Lookout lookout, StateTable state, List<String> inTarget, BooleanSupplier elsewhere) {
        List<String> reasons =
                new ArrayList<>(List.of(TableStateStore.hasRequests(state), VerifyBarrier.isAsked(state)));
        reasons.addAll(inTarget);
        this.query = "SELECT " + String.join(" OR ", reasons);
        this.lookout = lookout.share();
        this.thread = Threads.start("copysync-requests", () -> {
            for (long look = 1; !Threads.opensWithin(closed, Duration.ofSeconds(1)); look++) {
                if (isAskedInTarget(look % LOOKS_PER_OUTLINE == 0 ? outline : null) || holds(elsewhere)) {
                    seen = true;
                }
            }
        });
    }

    /** Takes the tables as a survey has left them, or null while one may be altering them. */
    public void watch(@Nullable TargetOutline tables) {
        outline = tables;
    }

    public boolean seen() {
        return seen;
    }

    public void clear() {
        seen = false;
    }

    /** Does not wait for a target that has gone silent. */
    @Override
    public void close() {
        synchronized (this) {
            closed.countDown();
        }
        lookout.close();
        Threads.endsWithin(thread, Duration.ofMillis(500));
    }

    private synchronized boolean holds(BooleanSupplier reason) {
        return closed.getCount() > 0 && reason.getAsBoolean();
    }

    private boolean isAskedInTarget(@Nullable TargetOutline tables) {
        String sql = tables == null ? query : query + " OR " + tables.hasChanged();
        try {
            return lookout.use(target -> target.withoutSession(
                    "Cannot look for requests",
                    connection ->
                            Sql.list(connection, sql, row -> row.getBoolean(1)).get(0)));
        } catch (CopySyncException e) {
            LOG.debug("The writer will meet and report this too", e);
            return false;
        }
    }
}

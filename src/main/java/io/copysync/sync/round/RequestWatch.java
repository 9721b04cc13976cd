package io.copysync.sync.round;

import io.copysync.CopySyncException;
import io.copysync.state.TableStateStore;
import io.copysync.state.VerifyBarrier;
import io.copysync.support.Threads;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks once a second for a reason to end the stream: {@code resync} asks for a copy, {@code verify} for a {@link
 * VerifyBarrier}, or the caller's own condition holds. It tests that on a thread and a session of its own. The sync's
 * thread calls its methods.
 */
public final class RequestWatch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RequestWatch.class);

    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread thread;
    private volatile boolean seen;
    private volatile @Nullable TargetSession looking;

    public RequestWatch(Target target, Predicate<TargetSession> otherReason) {
        this.thread = Threads.start("copysync-requests", () -> {
            while (!Threads.opensWithin(closed, Duration.ofSeconds(1))) {
                look(target, otherReason);
            }
        });
    }

    public boolean seen() {
        return seen;
    }

    public void clear() {
        seen = false;
    }

    @Override
    public void close() {
        closed.countDown();
        thread.interrupt();
        TargetSession session = Threads.endsWithin(thread, Duration.ofSeconds(1)) ? null : looking;
        if (session != null) {
            session.abort();
        }
        Threads.join(thread);
    }

    private void look(Target target, Predicate<TargetSession> otherReason) {
        try (TargetSession session = target.session()) {
            looking = session;
            if (!session.call("Cannot look for requests", new TableStateStore(session)::requests)
                            .isEmpty()
                    || new VerifyBarrier(session)
                            .turn()
                            .filter(turn -> turn.stage() == VerifyBarrier.Stage.ASKED)
                            .isPresent()
                    || otherReason.test(session)) {
                seen = true;
            }
        } catch (CopySyncException e) {
            LOG.debug("The writer will meet and report this too", e);
        } finally {
            looking = null;
        }
    }
}

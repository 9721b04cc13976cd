package io.copysync.pipeline;

import io.copysync.CopySyncException;
import io.copysync.target.Session;
import io.copysync.target.Target;
import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Looks once a second whether {@code resync} has asked for a copy, or {@code verify} for a {@link Hold}. */
final class RequestWatch implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(RequestWatch.class);

    private final CountDownLatch closed = new CountDownLatch(1);
    private final Thread thread;
    private volatile boolean seen;
    private volatile @Nullable Session looking;

    RequestWatch(Target target) {
        this.thread = Threads.start("copysync-requests", () -> {
            try {
                while (!closed.await(1, TimeUnit.SECONDS)) {
                    look(target);
                }
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            }
        });
    }

    boolean seen() {
        return seen;
    }

    void clear() {
        seen = false;
    }

    @Override
    public void close() {
        closed.countDown();
        thread.interrupt();
        Session session = Threads.endsWithin(thread, Duration.ofSeconds(1)) ? null : looking;
        if (session != null) {
            session.abort();
        }
        Threads.join(thread);
    }

    private void look(Target target) {
        try (Session session = target.session()) {
            looking = session;
            if (!session.call("Cannot look for requests", new Ledger(session)::requests)
                            .isEmpty()
                    || new Hold(session)
                            .turn()
                            .filter(turn -> turn.stage() == Hold.Stage.ASKED)
                            .isPresent()) {
                seen = true;
            }
        } catch (CopySyncException e) {
            LOG.debug("The writer will meet and report this too", e);
        } finally {
            looking = null;
        }
    }
}

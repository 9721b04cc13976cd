package io.copysync.sync;

/** One attempt at syncing, on one set of connections. After a failure, the supervisor starts another. */
interface Run extends AutoCloseable {
    /** Syncs until it is told to stop. */
    void run();

    /** Hands over what protects the source, so that it can outlast this run. The caller must close it. */
    default AutoCloseable takeGuard() {
        return () -> {};
    }

    @Override
    void close();
}

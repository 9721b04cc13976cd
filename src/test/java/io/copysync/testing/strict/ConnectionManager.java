package io.copysync.testing.strict;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * One client's view of YugabyteDB's Connection Manager. Each transaction seems to run in another process, until the client
 * makes a temp table or runs PREPARE, which keeps its session. Settings follow the client, as they do there.
 */
final class ConnectionManager {
    private static final AtomicInteger PROCESSES = new AtomicInteger(1 << 24);

    private int process = PROCESSES.incrementAndGet();
    private boolean sticky;

    SqlText translate(SqlText statement) {
        sticky |= statement.startsWith("prepare\\b") || statement.has(YugabyteDdl.CREATE_TEMPORARY);
        return statement.replace("(pg_catalog\\.)?\\bpg_backend_pid\\s*\\(\\s*\\)", Integer.toString(process));
    }

    void transactionEnded() {
        if (!sticky) {
            process = PROCESSES.incrementAndGet();
        }
    }
}

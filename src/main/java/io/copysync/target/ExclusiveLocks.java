package io.copysync.target;

import static java.util.stream.Collectors.joining;

import io.copysync.CopySyncException;
import io.copysync.TransientException;
import io.copysync.event.TableName;
import io.copysync.postgres.ServerLoad;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession.Action;
import io.copysync.support.Threads;
import io.copysync.support.Wait;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the locks that shut a table's readers out. Every new reader queues behind a request for one, so a request never
 * waits for long. Only the thread that has the session may call it.
 */
public final class ExclusiveLocks {
    private static final Logger LOG = LoggerFactory.getLogger(ExclusiveLocks.class);

    /** This exceeds the default {@code deadlock_timeout}, after which an autovacuum that is in the way gives up. */
    private static final Duration REQUEST = Duration.ofSeconds(2);

    /** The readers of a table that the transaction has locked already wait for all of its further requests. */
    private static final Duration FURTHER_REQUEST = Duration.ofMillis(50);

    private static final Duration POLL = Duration.ofMillis(500);
    private static final Duration LONGEST_PAUSE = Duration.ofSeconds(30);
    private static final int POLLS_UNTIL_GIVING_WAY = 10;
    private static final int HOLDERS_NAMED = 3;

    /**
     * The other transactions that use a table, its partitions or its views, oldest first. It leaves their queries out,
     * which could quote a hidden value.
     */
    private static final String HOLDERS = """
            WITH RECURSIVE related (id) AS (
              SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE nspname = ?::name AND relname = ?::name
              UNION SELECT child FROM related JOIN (
                SELECT inhparent, inhrelid FROM pg_inherits UNION ALL
                SELECT refobjid, ev_class FROM pg_rewrite r JOIN pg_depend ON classid = r.tableoid AND objid = r.oid
              ) AS edge (parent, child) ON parent = id)
            SELECT DISTINCT l.virtualtransaction, a.xact_start, CASE WHEN l.pid IS NULL THEN 'a prepared transaction'
              ELSE format('session %s (%s)', l.pid, concat_ws(', ', 'user ' || a.usename, nullif(a.application_name, ''),
                'since ' || date_trunc('second', a.xact_start))) END
            FROM pg_locks l JOIN related ON id = l.relation LEFT JOIN pg_stat_activity a ON a.pid = l.pid
            WHERE l.granted AND l.pid IS DISTINCT FROM pg_backend_pid()
              AND l.database = (SELECT oid FROM pg_database WHERE datname = current_database())
            ORDER BY 2, 3""";

    private static final String STILL_OPEN =
            "SELECT 1 FROM pg_locks WHERE virtualtransaction = ANY (?::text[]) LIMIT 1";
    private static final String SHUTS_OTHERS_OUT = """
            SELECT 1 FROM pg_locks held JOIN pg_locks awaited USING (database, relation)
            WHERE held.pid = ? AND held.granted AND held.mode = 'AccessExclusiveLock' AND NOT awaited.granted LIMIT 1""";

    private record Holder(String transaction, String description) {}

    private final TargetSession session;
    private final Contention contention;
    private @Nullable TargetTransaction lastToAsk;

    ExclusiveLocks(TargetSession session, Contention contention) {
        this.session = session;
        this.contention = contention;
    }

    /** Locks a table until the transaction ends, and returns false if it is in use. */
    public boolean tryLock(TargetTable table) throws SQLException {
        TargetTransaction transaction = session.transaction();
        Duration limit = transaction.equals(lastToAsk) ? FURTHER_REQUEST : REQUEST;
        lastToAsk = transaction;
        return request(limit, () -> transaction.send("LOCK TABLE " + table.only() + " IN ACCESS EXCLUSIVE MODE"))
                .isEmpty();
    }

    /**
     * Runs a load that keeps a table locked. If a reader waits for some seconds, it breaks the session, and marks the
     * table as {@linkplain Contention#isInDemand in demand} for the next run.
     */
    public void givingWay(TableName table, Action load) throws SQLException {
        int pid = pid();
        CountDownLatch ended = new CountDownLatch(1);
        AtomicBoolean gaveWay = new AtomicBoolean();
        Threads.start("copysync-load-watch", () -> {
            for (int polls = 0; !Threads.opensWithin(ended, POLL); ) {
                polls = isAwaited(pid) ? polls + 1 : 0;
                if (polls == POLLS_UNTIL_GIVING_WAY && ended.getCount() > 0) {
                    contention.demanded(table);
                    gaveWay.set(true);
                    session.cancelAndAbort();
                    return;
                }
            }
        });
        try {
            load.run();
        } catch (SQLException e) {
            if (gaveWay.get()) {
                throw new TransientException("A reader was waiting for " + table
                        + " in the target, so its copy starts again without a lock.");
            }
            throw e;
        } finally {
            ended.countDown();
        }
    }

    /**
     * Runs DDL under a savepoint. If it does not get its locks soon, it is undone, and run again once the sessions that
     * use the table have finished. It fails if others are waiting for what the transaction had locked before.
     *
     * @param table null if the DDL concerns none in particular
     */
    void retrying(@Nullable TableName table, Action ddl) throws SQLException {
        String logged = "";
        try {
            for (Optional<SQLException> refusal = request(REQUEST, ddl);
                    refusal.isPresent();
                    refusal = request(REQUEST, ddl)) {
                String state = SqlErrors.state(refusal.get());
                boolean deadlocked = state.equals("40P01") && ServerLoad.isAwaited(session.connection());
                if (!deadlocked) {
                    // The readers that have queued behind the request are not the ones in the way.
                    Wait.sleep(POLL);
                }
                List<Holder> holders = holders(table);
                String wait = describe(table, holders);
                contention.waits(this, wait);
                if (!wait.equals(logged)) {
                    LOG.warn("{} Waiting, and trying again.", wait);
                    logged = wait;
                }
                if (deadlocked || !awaitEnd(holders)) {
                    throw new SQLException(wait + " Others are waiting for this transaction, so it is undone.", state);
                }
            }
        } finally {
            contention.waitEnded(this);
        }
    }

    private Optional<SQLException> request(Duration limit, Action locking) throws SQLException {
        TargetTransaction transaction = session.transaction();
        return transaction.attempt(
                () -> {
                    transaction.send("SET LOCAL lock_timeout = " + limit.toMillis());
                    locking.run();
                    transaction.send("SET LOCAL lock_timeout = 0");
                },
                e -> SqlErrors.state(e).matches("55P03|40P01"));
    }

    /** Pauses until these have ended, or for a time if none is known. Returns false as soon as that holds others up. */
    private boolean awaitEnd(List<Holder> holders) throws SQLException {
        int pid = pid();
        Object transactions = holders.stream().map(Holder::transaction).toArray(String[]::new);
        Wait.Condition<SQLException> shutsOthersOut = () -> Sql.exists(session.connection(), SHUTS_OTHERS_OUT, pid);
        Wait.atMost(
                holders.isEmpty() ? REQUEST : LONGEST_PAUSE,
                POLL,
                () -> shutsOthersOut.holds()
                        || (!holders.isEmpty() && !Sql.exists(session.connection(), STILL_OPEN, transactions)));
        return !shutsOthersOut.holds();
    }

    private List<Holder> holders(@Nullable TableName table) throws SQLException {
        if (table == null) {
            return List.of();
        }
        // A transaction otherwise keeps its first view of the other sessions.
        Sql.execute(session.connection(), "SELECT pg_stat_clear_snapshot()");
        return Sql.list(
                session.connection(),
                HOLDERS,
                row -> new Holder(row.getString(1), row.getString(3)),
                table.schema(),
                table.name());
    }

    private int pid() throws SQLException {
        return Integer.parseInt(Sql.text(session.connection(), "SELECT pg_backend_pid()"));
    }

    /** Asks on another session, since this one is busy. */
    private boolean isAwaited(int pid) {
        try (TargetSession other = session.target().session()) {
            return other.call(
                    "Cannot read the target's locks", () -> Sql.exists(other.connection(), SHUTS_OTHERS_OUT, pid));
        } catch (CopySyncException e) {
            LOG.debug("The load goes on unwatched for now", e);
            return false;
        }
    }

    private static String describe(@Nullable TableName table, List<Holder> holders) {
        return "%s must be altered in the target, but is in use by %s."
                .formatted(
                        table == null ? "An object" : table,
                        holders.isEmpty()
                                ? "another session"
                                : holders.stream()
                                        .limit(HOLDERS_NAMED)
                                        .map(Holder::description)
                                        .collect(joining(" and ")));
    }
}

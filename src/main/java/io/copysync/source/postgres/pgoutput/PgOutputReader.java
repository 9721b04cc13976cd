package io.copysync.source.postgres.pgoutput;

import static java.util.Objects.requireNonNull;

import io.copysync.config.Keys;
import io.copysync.config.OperationKeys;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.live.Ending;
import io.copysync.source.live.MessageSpool;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.stream.LogReader;
import io.copysync.source.postgres.stream.ReplicationStream;
import io.copysync.source.postgres.table.LogListener;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The default engine. It streams the slot, and takes large transactions while they are still open. Between two
 * transactions it may leave the stream: to read a backlog by SQL, or to fetch a transaction that it could not keep.
 */
public final class PgOutputReader implements LogReader {
    private static final Logger LOG = LoggerFactory.getLogger(PgOutputReader.class);

    /** Lets the slot's restart point pass a fetched transaction, which a new connection would make the source spill again. */
    private static final long COMMITTED_ONLY_NANOS = Duration.ofMinutes(10).toNanos();

    private final long largeBacklog;
    private final boolean backlogAlwaysBySql;
    private final long maxSpool;
    private volatile @Nullable ReplicationStream stream;
    private volatile long acknowledged;

    /** Set after a read that ended in a backlog, so that no stream is open to carry the last acknowledgement. */
    private @Nullable Slot unconfirmed;

    /** While it is set, the source is asked for committed transactions only: until a while after this LSN is passed. */
    private @Nullable Long committedOnlyPast;

    private long committedOnlySince;

    public PgOutputReader(Settings settings) {
        this.largeBacklog = settings.get(Keys.LARGE_BACKLOG);
        this.backlogAlwaysBySql = settings.isGiven(Keys.LARGE_BACKLOG);
        this.maxSpool = settings.get(OperationKeys.MAX_SPOOL);
    }

    @Override
    public boolean readsBinary() {
        return true;
    }

    @Override
    public Ending read(Slot slot, LogListener listener, CommitObserver commits) throws SQLException {
        PgOutputDecoder decoder = new PgOutputDecoder(listener, commits);
        BacklogReader backlog =
                new BacklogReader(slot, decoder, listener, () -> acknowledged, largeBacklog, backlogAlwaysBySql);
        MessageGauge gauge = new MessageGauge(System.nanoTime());
        boolean bySql = backlogAlwaysBySql && backlog.isReadable();
        do {
            close();
            if (bySql) {
                backlog.read();
            }
            if (bySql && listener.ending() != null) {
                unconfirmed = slot;
            } else {
                bySql = stream(slot, listener, decoder, gauge, backlog);
            }
        } while (listener.ending() == null);
        return requireNonNull(listener.ending());
    }

    @Override
    public void acknowledge(long lsn) {
        acknowledged = lsn;
    }

    @Override
    public void abort() {
        ReplicationStream open = stream;
        if (open != null) {
            open.abort();
        }
    }

    @Override
    public void close() {
        Connections.discard(stream);
        stream = null;
        Slot slot = unconfirmed;
        unconfirmed = null;
        if (slot != null && acknowledged != 0) {
            Connections.discard(() -> ReplicationStream.confirm(slot, acknowledged));
        }
    }

    /** Reads from a new connection until it must be left. Returns whether that is in order to read a backlog by SQL. */
    private boolean stream(
            Slot slot, LogListener listener, PgOutputDecoder decoder, MessageGauge gauge, BacklogReader backlog)
            throws SQLException {
        boolean takesOpen = committedOnlyPast == null && maxSpool >= MessageSpool.BLOCK;
        ReplicationStream started =
                new ReplicationStream(slot, listener.reached(), listener.binary(), takesOpen, () -> acknowledged);
        stream = started;
        listener.whileBlocked(started::keepAlive);
        TransactionAssembler assembler = new TransactionAssembler(
                decoder,
                listener,
                new StreamSender(slot, started),
                new MessageSpool.Disk(Path.of(System.getProperty("java.io.tmpdir")), maxSpool));
        Receiver receiver = new Receiver(assembler, listener, gauge, backlog);
        try (assembler) {
            while (listener.ending() == null && !receiver.prefersSql && !resumesOpenTransactions(listener)) {
                started.poll(receiver);
                TransactionAssembler.Missed missed = assembler.missed();
                if (missed != null) {
                    takeCommittedOnly(missed.commitLsn(), missed.why());
                    break;
                }
            }
        } catch (SQLException | OutOfMemoryError e) {
            // A row that cannot be read must stop the sync only if its transaction commits.
            if (!assembler.inSegment() || SqlErrors.isKnownToPass(e)) {
                throw e;
            }
            takeCommittedOnly(listener.reached(), "a part of it could not be read");
        }
        return receiver.prefersSql;
    }

    private void takeCommittedOnly(long past, String why) {
        LOG.warn("The source must keep a large transaction on its own disk until it can send it whole, since {}.", why);
        committedOnlyPast = past;
        committedOnlySince = System.nanoTime();
    }

    private boolean resumesOpenTransactions(LogListener listener) {
        if (committedOnlyPast == null || listener.inTransaction()) {
            return false;
        }
        if (listener.reached() <= committedOnlyPast) {
            committedOnlySince = System.nanoTime();
        } else if (System.nanoTime() - committedOnlySince > COMMITTED_ONLY_NANOS) {
            committedOnlyPast = null;
        }
        return committedOnlyPast == null;
    }

    /** Passes on what one connection brings, and watches whether SQL would bring it faster. */
    private static final class Receiver implements ReplicationStream.Handler {
        private final TransactionAssembler assembler;
        private final LogListener listener;
        private final MessageGauge gauge;
        private final BacklogReader backlog;
        private boolean prefersSql;

        Receiver(TransactionAssembler assembler, LogListener listener, MessageGauge gauge, BacklogReader backlog) {
            this.assembler = assembler;
            this.listener = listener;
            this.gauge = gauge;
            this.backlog = backlog;
        }

        @Override
        public void message(ByteBuffer message) throws SQLException {
            boolean inTransaction = listener.inTransaction();
            boolean commits = inTransaction && message.get(message.position()) == 'C';
            if (inTransaction && !commits) {
                gauge.count(message.remaining());
            }
            assembler.accept(message);
            prefersSql = commits
                    && !assembler.hasOpenTransactions()
                    && gauge.favorsSql(System::nanoTime)
                    && backlog.isReadable();
        }

        @Override
        public void idle(long lsn) {
            listener.idle(lsn);
        }
    }
}

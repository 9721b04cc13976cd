package io.copysync.source.postgres.pgoutput;

import static java.util.Objects.requireNonNull;

import io.copysync.source.live.MessageSpool;
import io.copysync.source.postgres.slot.UnreadableRows;
import io.copysync.source.postgres.table.LogListener;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.PrimitiveIterator;
import org.jspecify.annotations.Nullable;

/**
 * Turns the messages of one connection in pgoutput's protocol 2 into whole transactions in commit order. The source sends
 * a large transaction in segments while it is still open, between other transactions. Its messages are kept undecoded,
 * and the decoder gets those that were not rolled back when it commits. Only then is it known which tables' copies hold
 * the transaction already, and whether its schema changes count.
 *
 * <p>A reader that is behind gets the segments of a transaction that has long committed. If nothing else went on beside it, it is
 * probably the next to commit, and its changes are passed on early, so that the target works while the source decodes. Should
 * another commit come first after all, the stream ends and the intake discards them.
 */
final class TransactionAssembler implements AutoCloseable {
    /** Each open transaction takes a file and two blocks of heap. */
    private static final int MOST_OPEN = 200;

    private static final int MESSAGES_PER_KEEP_ALIVE = 256;

    /** Each question for a transaction's outcome takes a connection. */
    private static final long NANOS_BETWEEN_QUESTIONS = Duration.ofSeconds(1).toNanos();

    /** A Begin message ends with its transaction's id, after a position and a time. */
    private static final int BEGIN_ID_AT = 1 + 2 * Long.BYTES;

    /** Inside a segment, a message has the id of its subtransaction between its type and its usual content. */
    private static final int ID_AT = 1;

    private static final int CONTENT_AT = ID_AT + Integer.BYTES;

    /** What the assembler needs of the server that sends the messages. */
    interface Sender {
        /** Whether protocol 1 has the transactions that change no published table, as it does before PostgreSQL 15. */
        boolean sendsEmptyTransactions();

        /** Whether the server's own records show that none of these subtransactions of a commit was rolled back. */
        boolean committed(PrimitiveIterator.OfInt subtransactions) throws SQLException;

        /** Whether a transaction has committed, so that a query sees its schema changes. */
        boolean hasCommitted(int transaction);

        /** Keeps the connection open while nothing is read from it. */
        void keepAlive();
    }

    /** A commit that could not be passed on. The source must send it again in protocol 1, before any later one. */
    record Missed(long commitLsn, String why) {}

    private final PgOutputDecoder decoder;
    private final LogListener listener;
    private final Sender sender;
    private final MessageSpool.Disk disk;
    private final Map<Integer, OpenTransaction> open = new HashMap<>();
    private @Nullable OpenTransaction segment;
    private @Nullable Missed missed;

    /** The transaction whose changes are passed on before its commit. */
    private @Nullable OpenTransaction early;

    /** The id of the youngest transaction whose commit this connection has brought. */
    private @Nullable Integer youngest;

    private boolean segmentIsNew;
    private long nextQuestion = System.nanoTime();

    TransactionAssembler(PgOutputDecoder decoder, LogListener listener, Sender sender, MessageSpool.Disk disk) {
        this.decoder = decoder;
        this.listener = listener;
        this.sender = sender;
        this.disk = disk;
    }

    /** Takes over the message that the buffer holds from its position on. None may follow a missed commit. */
    void accept(ByteBuffer message) throws SQLException {
        try {
            if (segment != null) {
                acceptInSegment(segment, message);
                return;
            }
            switch (message.get(message.position())) {
                case 'S' -> startSegment(content(message).getInt(), message.get() != 0);
                case 'A' -> abort(content(message).getInt(), message.getInt());
                case 'c' -> commit(content(message));
                case 'B' -> {
                    if (takeTurn(message.getInt(message.position() + BEGIN_ID_AT))) {
                        decoder.decode(message);
                    }
                }
                default -> decoder.decode(message);
            }
        } catch (BufferUnderflowException | IndexOutOfBoundsException e) {
            throw PgOutputDecoder.broken("a message ends too early");
        }
    }

    @Nullable
    Missed missed() {
        return missed;
    }

    /** Whether the source is in the middle of sending changes that may yet be rolled back. */
    boolean inSegment() {
        return segment != null;
    }

    /** Whether a new connection would have to fetch anything again. */
    boolean hasOpenTransactions() {
        return !open.isEmpty();
    }

    @Override
    public void close() {
        if (early != null) {
            listener.overtaken();
        }
        open.values().forEach(OpenTransaction::close);
        open.clear();
    }

    private void startSegment(int id, boolean first) {
        if (first) {
            abort(id, id);
        }
        segment = first || open.containsKey(id) ? open.computeIfAbsent(id, this::start) : startLate(id);
        segmentIsNew = true;
    }

    private OpenTransaction start(int id) {
        OpenTransaction transaction = new OpenTransaction(id, disk);
        if (open.size() >= MOST_OPEN) {
            transaction.giveUp("more than " + MOST_OPEN + " large ones were open at once");
        }
        return transaction;
    }

    private OpenTransaction startLate(int id) {
        OpenTransaction transaction = open.computeIfAbsent(id, this::start);
        transaction.giveUp("its first changes did not arrive");
        return transaction;
    }

    private void acceptInSegment(OpenTransaction transaction, ByteBuffer message) throws SQLException {
        int start = message.position();
        byte kind = message.get(start);
        switch (kind) {
            case 'I', 'U', 'D', 'T' -> {
                transaction.changedBy(message.getInt(start + ID_AT));
                if (kind == 'T' || listener.follows(Integer.toUnsignedLong(message.getInt(start + CONTENT_AT)))) {
                    UnreadableRows.checkSize(message.remaining());
                    passOrKeep(transaction, message);
                    if (segmentIsNew) {
                        segmentIsNew = false;
                        considerEarly(transaction);
                    }
                }
            }
            case 'R' -> passOrKeep(transaction, message);
            case 'E' -> segment = null;
            case 'Y', 'O', 'M' -> {}
            default -> throw PgOutputDecoder.broken("a message in a segment has the unknown type " + kind);
        }
    }

    /** A subtransaction may have been rolled back, so its messages wait for the commit, and with them all that follow. */
    private void passOrKeep(OpenTransaction transaction, ByteBuffer message) throws SQLException {
        if (transaction == early
                && message.getInt(message.position() + ID_AT) == transaction.id()
                && transaction.whyIncomplete() == null
                && !transaction.hasKept()) {
            decodeWithoutId(message);
        } else {
            transaction.keep(message);
        }
    }

    private void considerEarly(OpenTransaction transaction) throws SQLException {
        boolean alone = open.size() == 1 && (youngest == null || youngest - transaction.id() < 0);
        if (early != null
                || !alone
                || transaction.whyIncomplete() != null
                || transaction.survivingSubtransactions().findAny().isPresent()
                || System.nanoTime() - nextQuestion < 0
                || !listener.takesEarly()) {
            return;
        }
        nextQuestion = System.nanoTime() + NANOS_BETWEEN_QUESTIONS;
        if (sender.hasCommitted(transaction.id())) {
            early = transaction;
            listener.beginEarly(transaction.id());
            replay(transaction);
            transaction.close();
        }
    }

    /** Notes that a transaction commits. Returns false, and ends the stream, if another was taken to be the next. */
    private boolean takeTurn(int id) {
        if (youngest == null || id - youngest > 0) {
            youngest = id;
        }
        boolean inTurn = early == null || early.id() == id;
        if (!inTurn) {
            listener.overtaken();
        }
        return inTurn;
    }

    /** PostgreSQL 18 also reports rollbacks in transactions that it has not streamed. */
    private void abort(int id, int subtransaction) {
        OpenTransaction transaction = open.get(id);
        if (transaction != null && subtransaction == id) {
            open.remove(id).close();
            if (transaction == early) {
                listener.overtaken();
            }
        } else if (transaction != null) {
            transaction.rolledBack(subtransaction);
        }
    }

    private void commit(ByteBuffer message) throws SQLException {
        int id = message.getInt();
        message.get();
        long commitLsn = message.getLong();
        long endLsn = message.getLong();
        long timestamp = message.getLong();
        if (!takeTurn(id)) {
            return;
        }
        OpenTransaction transaction = open.containsKey(id) ? requireNonNull(open.get(id)) : startLate(id);
        // The source can stream a subtransaction that it has spilled before, and then not report its rollback.
        if (transaction.whyIncomplete() == null
                && !sender.committed(transaction.survivingSubtransactions().iterator())) {
            transaction.giveUp("the source did not report a rollback to a savepoint in it");
        }
        String whyIncomplete = transaction.whyIncomplete();
        if (whyIncomplete != null) {
            missed = new Missed(commitLsn, whyIncomplete);
        } else if (transaction.hasChanges() || sender.sendsEmptyTransactions()) {
            // The history check reads commits again in protocol 1, so they must be just those that it has.
            decoder.begin(commitLsn, timestamp, id);
            if (replay(transaction)) {
                decoder.commit(commitLsn, endLsn, timestamp);
                early = null;
            }
        }
        abort(id, id);
    }

    /** Returns false if the stream must end first. After a rollback, the source announces each relation anew. */
    private boolean replay(OpenTransaction transaction) throws SQLException {
        try {
            int count = 0;
            for (byte[] kept = transaction.next(); kept != null; kept = transaction.next()) {
                ByteBuffer message = ByteBuffer.wrap(kept);
                if (transaction.survives(message.getInt(ID_AT))) {
                    decodeWithoutId(message);
                }
                if (listener.ending() != null) {
                    return false;
                }
                if (++count % MESSAGES_PER_KEEP_ALIVE == 0) {
                    sender.keepAlive();
                }
            }
            return true;
        } catch (IOException e) {
            throw new SQLException(
                    "A large transaction cannot be read back from local disk: " + e.getMessage(), "58030");
        }
    }

    private void decodeWithoutId(ByteBuffer message) throws SQLException {
        int start = message.position() + CONTENT_AT - 1;
        decoder.decode(message.put(start, message.get(message.position())).position(start));
    }

    private static ByteBuffer content(ByteBuffer message) {
        return message.position(message.position() + 1);
    }
}

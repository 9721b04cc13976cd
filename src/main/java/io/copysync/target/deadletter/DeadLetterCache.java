package io.copysync.target.deadletter;

import static java.util.Objects.requireNonNull;

import io.copysync.TransientException;
import io.copysync.config.Keys;
import io.copysync.config.OperationKeys;
import io.copysync.config.Settings;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One session's copy of the sync's dead letters. The commands edit them beside a running sync, so every edit starts
 * with {@link #lock}, and ends with {@link #store} in the same transaction.
 */
public final class DeadLetterCache {
    /** How many bytes of letters a sync's writers hold together, and how many are retried at a time. */
    public static final long BYTES = Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 32);

    private final TargetSession session;
    private final DeadLetterTable table;

    /** Whether another writer of the same sync may create letters. */
    private final boolean othersCreateLetters;

    private @Nullable DeadLetterFold fold;
    private long readAt;

    public DeadLetterCache(TargetSession session) {
        Settings settings = session.settings();
        this.session = session;
        this.othersCreateLetters = session.sharesName()
                || (session.target().overlapsBatches()
                        && settings.get(OperationKeys.ERROR_POLICY) == OperationKeys.ErrorPolicy.DEAD_LETTER);
        this.table = new DeadLetterTable(session.state());
    }

    /**
     * Locks and returns the letters. If there are none it takes no lock, and a sync's only writer does not even read
     * again, since nothing else creates letters.
     */
    public DeadLetterFold current() throws SQLException {
        DeadLetterFold known = fold;
        if (known == null || (known.size() == 0 && othersCreateLetters)) {
            known = read();
        }
        return known.size() == 0 ? known : lock();
    }

    /** The letters that {@link #current} or {@link #open} last returned in this transaction. */
    public DeadLetterFold known() {
        return requireNonNull(fold);
    }

    /** Locks and returns the letters, creating their table if it is missing. Call {@link #current} first. */
    public DeadLetterFold open() throws SQLException {
        if (known().size() > 0) {
            return known();
        }
        if (readAt == 0) {
            createTable();
        }
        return lock();
    }

    /** Creates the letters' table ahead of a transaction that may need it, if the settings allow letters. */
    public void prepare() throws SQLException {
        if (session.settings().get(OperationKeys.ERROR_POLICY) == OperationKeys.ErrorPolicy.DEAD_LETTER) {
            createTable();
        }
    }

    /** Drops the copy, whose edits a rollback has undone. */
    public void forget() {
        fold = null;
        readAt = 0;
    }

    private void createTable() throws SQLException {
        session.lockSchema();
        if (table.counter(session.connection()) == 0) {
            session.schema().change(() -> {
                if (table.counter(session.connection()) == 0) {
                    table.create(session.connection(), session.dialect());
                }
            });
        }
    }

    public void store() throws SQLException {
        if (fold != null && !fold.editedIds().isEmpty()) {

            readAt = fold.stored();
            table.counter(session.connection(), readAt);
        }
    }

    /** Removes the letters of a table that is about to be copied. No copy brings the last values of a deleted row. */
    void supersede(TableShare name) throws SQLException {
        DeadLetterFold letters = current();
        letters.of(name).stream().filter(letter -> !letter.keepsValues()).forEach(letters::remove);
    }

    /** Makes a table's letters fit the shape that it has now, as {@link DeadLetter#reshaped} does. */
    public void follow(Table shape, Map<String, String> holders) throws SQLException {
        edit(
                shape.share(),
                letter -> types(letter.table()).equals(types(shape))
                                && letter.table().key().equals(shape.key())
                        ? letter
                        : letter.reshaped(shape, holders));
    }

    /** Replaces the values that a table's letters have in a column, and their errors, which may quote those values. */
    public void rewrite(TableShare table, String column, Function<String, @Nullable String> value, String error)
            throws SQLException {
        edit(table, letter -> letter.rewritten(column, value).rejectedFor(error));
    }

    public void renameTable(TableName from, TableName to) throws SQLException {
        edit(
                TableShare.whole(from),
                letter -> letter.renamed(
                        new Table(to, letter.table().columns(), letter.table().key())
                                .keeping(letter.table().keeping())));
    }

    public void renameColumn(TableName name, String from, String to) throws SQLException {
        UnaryOperator<String> rename = column -> column.equals(from) ? to : column;
        edit(
                TableShare.whole(name),
                letter -> letter.renamed(new Table(
                                name,
                                letter.table().columns().stream()
                                        .map(column -> column.named(rename.apply(column.name())))
                                        .toList(),
                                letter.table().key().stream().map(rename).toList())
                        .keeping(letter.table().keeping())));
    }

    private void edit(TableShare name, UnaryOperator<DeadLetter> edit) throws SQLException {
        DeadLetterFold letters = current();
        for (DeadLetter letter : letters.of(name)) {
            DeadLetter edited = edit.apply(letter);
            if (!edited.equals(letter)) {
                letters.put(edited);
            }
        }
        store();
    }

    private DeadLetterFold lock() throws SQLException {
        table.lock(session.connection());
        return read();
    }

    private DeadLetterFold read() throws SQLException {
        long counter = table.counter(session.connection());
        if (fold == null || counter != readAt) {
            // Each writer and each copy worker has a cache of its own.
            long share = BYTES
                    / (session.settings().get(Keys.WRITERS) + session.settings().get(Keys.COPY_WORKERS));
            DeadLetterFold found = new DeadLetterFold(new LetterBuffer(new InTable(), share), counter);
            if (counter > 0) {
                table.readAll(session.connection(), share, found::load);
            }
            fold = found;
            readAt = counter;
        }
        return fold;
    }

    private final class InTable implements LetterBuffer.Storage {
        @Override
        public DeadLetter read(long id) {
            return session.call(DeadLetters.DOING, () -> table.read(session.connection(), id, id)).stream()
                    .findAny()
                    .orElseThrow(() ->
                            new TransientException("The dead letter " + id + " was removed while it was in use."));
        }

        @Override
        public void replace(Collection<Long> ids, List<DeadLetter> remaining) {
            session.run(DeadLetters.DOING, () -> table.replace(session.connection(), ids, remaining));
        }
    }

    private static List<String> types(Table shape) {
        return shape.columns().stream()
                .flatMap(column -> Stream.of(column.name(), column.type()))
                .toList();
    }
}

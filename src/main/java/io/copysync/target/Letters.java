package io.copysync.target;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.target.state.Letter;
import io.copysync.target.state.LetterTable;
import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One session's copy of the sync's dead letters. The commands edit them beside a running sync, so every edit starts
 * with {@link #lock}, and ends with {@link #store} in the same transaction.
 */
final class Letters {
    private final Session session;
    private final LetterTable table;
    private @Nullable LetterFold fold;
    private long readAt;

    Letters(Session session) {
        this.session = session;
        this.table = new LetterTable(session.target().state(), session.target().name());
    }

    /**
     * The letters, locked unless there are none. Then they are not read again either: only a writer makes letters, so
     * a sync without any pays nothing.
     */
    LetterFold current() throws SQLException {
        LetterFold known = fold;
        if (known == null || (known.size() == 0 && session.target().shared())) {
            known = read();
        }
        return known.size() == 0 ? known : lock();
    }

    /** What {@link #current} or {@link #open} last gave in this transaction. */
    LetterFold known() {
        return requireNonNull(fold);
    }

    /** After {@link #current}: the letters, locked, with a table to store a first one in. */
    LetterFold open() throws SQLException {
        if (known().size() > 0) {
            return known();
        }
        if (readAt == 0) {
            session.lockSchema();
            if (table.counter(session.connection()) == 0) {
                table.create(session.connection(), session.target().dialect());
            }
        }
        return lock();
    }

    void store() throws SQLException {
        if (fold != null && !fold.editedIds().isEmpty()) {
            table.replace(session.connection(), fold.editedIds(), fold.edited());
            readAt = fold.stored();
            table.counter(session.connection(), readAt);
        }
    }

    void discard(TableName name) throws SQLException {
        LetterFold letters = current();
        letters.of(name).forEach(letters::remove);
    }

    /** Makes a table's letters fit the shape that it has now. */
    void follow(Table shape) throws SQLException {
        edit(
                shape.name(),
                letter -> types(letter.table()).equals(types(shape))
                                && letter.table().key().equals(shape.key())
                        ? letter
                        : letter.reshaped(shape));
    }

    void renameTable(TableName from, TableName to) throws SQLException {
        edit(
                from,
                letter -> letter.renamed(
                        new Table(to, letter.table().columns(), letter.table().key())));
    }

    void renameColumn(TableName name, String from, String to) throws SQLException {
        UnaryOperator<String> rename = column -> column.equals(from) ? to : column;
        edit(
                name,
                letter -> letter.renamed(new Table(
                        name,
                        letter.table().columns().stream()
                                .map(column -> column.named(rename.apply(column.name())))
                                .toList(),
                        letter.table().key().stream().map(rename).toList())));
    }

    private void edit(TableName name, UnaryOperator<Letter> edit) throws SQLException {
        LetterFold letters = current();
        for (Letter letter : letters.of(name)) {
            Letter edited = edit.apply(letter);
            if (!edited.equals(letter)) {
                letters.put(edited);
            }
        }
        store();
    }

    private LetterFold lock() throws SQLException {
        table.lock(session.connection());
        return read();
    }

    private LetterFold read() throws SQLException {
        long counter = table.counter(session.connection());
        if (fold == null || counter != readAt) {
            fold = new LetterFold(counter == 0 ? List.of() : table.read(session.connection()), counter);
            readAt = counter;
        }
        return fold;
    }

    private static List<String> types(Table shape) {
        return shape.columns().stream()
                .flatMap(column -> Stream.of(column.name(), column.type()))
                .toList();
    }
}

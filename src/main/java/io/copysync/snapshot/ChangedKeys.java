package io.copysync.snapshot;

import io.copysync.event.Change;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.LogObserver;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Collects from a stream the keys of the rows that have changed, before and after each change. It applies nothing. */
final class ChangedKeys implements LogObserver {
    /** About what a key costs in the heap, besides its values' characters. */
    private static final int KEY_OVERHEAD = 200;

    private final Predicate<String> isFarEnough;
    private final BooleanSupplier stopping;

    /** For each table whose keys are all known so far, each key by a form of it that can be compared. */
    private final Map<TableName, Map<List<Object>, List<Object>>> keys = new HashMap<>();

    private long bytesLeft;
    private final Map<String, String> remembered = new HashMap<>();
    private @Nullable String reached;
    private @Nullable String lastChange;
    private boolean changeIsOpen;

    /**
     * Collects for the tables with these names in the source.
     *
     * @param isFarEnough whether the stream may end at a position
     * @param maxBytes about how much heap the keys may take. A table that would need more is given up
     */
    ChangedKeys(Collection<TableName> tables, Predicate<String> isFarEnough, BooleanSupplier stopping, long maxBytes) {
        tables.forEach(table -> keys.put(table, new HashMap<>()));

        this.isFarEnough = isFarEnough;
        this.stopping = stopping;
        this.bytesLeft = maxBytes;
    }

    /** Whether the stream has come far enough. */
    boolean isComplete() {
        return reached != null && isFarEnough.test(reached);
    }

    /** The position of the last commit that has changed any of the tables. */
    Optional<String> lastChange() {
        return Optional.ofNullable(lastChange);
    }

    /** The notes that the stream would have stored. */
    Map<String, String> remembered() {
        return remembered;
    }

    /** Empty if the table was truncated, or has too many changes. */
    Optional<List<List<Object>>> of(TableName table) {
        return Optional.ofNullable(keys.get(table)).map(found -> List.copyOf(found.values()));
    }

    @Override
    public void change(Change change) {
        changeIsOpen = true;
        if (change instanceof Change.Insert insert) {
            add(change.table(), insert.row());
        } else if (change instanceof Change.Update update) {
            Row before = update.before();
            if (before != null) {
                add(change.table(), before);
            }
            add(change.table(), before == null ? update.after() : update.after().over(before));
        } else if (change instanceof Change.Delete delete) {
            add(change.table(), delete.before());
        } else {
            keys.remove(change.table().name());
        }
    }

    private void add(Table table, Row row) {
        Map<List<Object>, List<Object>> found = keys.get(table.name());
        if (found == null) {
            return;
        }
        List<Object> key = new ArrayList<>();
        for (int column : table.keyIndexes()) {
            Object value = row.get(column);
            if (value == null || value == Row.UNCHANGED || bytesLeft < 0) {
                keys.remove(table.name());
                return;
            }
            key.add(value);
        }
        List<Object> comparable = key.stream()
                .map(value -> value instanceof byte[] bytes ? ByteBuffer.wrap(bytes) : value)
                .toList();
        if (found.putIfAbsent(comparable, key) == null) {
            bytesLeft -= KEY_OVERHEAD + comparable.toString().length();
        }
    }

    @Override
    public void commit(Position position) {
        reached = position.offset();
        if (changeIsOpen) {
            lastChange = reached;
            changeIsOpen = false;
        }
    }

    @Override
    public boolean stopping() {
        return isComplete() || keys.isEmpty() || stopping.getAsBoolean();
    }

    @Override
    public void remember(String key, @Nullable String note) {
        remembered.compute(key, (same, old) -> note);
    }
}

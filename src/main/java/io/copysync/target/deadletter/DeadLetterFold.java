package io.copysync.target.deadletter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableShare;
import io.copysync.merge.AddedColumns;
import io.copysync.merge.RowKeys;
import io.copysync.postgres.TextForms;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.sql.SQLException;
import java.time.Instant;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A sync's dead letters, and the rules by which later changes fold into them. A key has at most one letter, which holds
 * the row's newest state, so that a retry never writes an older one.
 *
 * <p>Only the keys are always in memory. The lists that this returns read each letter when it is asked for, so a caller
 * should not collect them.
 */
public final class DeadLetterFold {
    /** Supplies the values that an update omits. */
    public interface OmittedValues {
        /**
         * Returns the target's row with this key, as text, or null if there is none.
         *
         * @param outdated whether a letter was to take that row away, so that the source may have changed it since
         */
        @Nullable
        Row of(Table table, Row key, boolean outdated) throws SQLException;
    }

    /** A key, or a digest of all values of a row without one. */
    private record Place(TableShare table, Object key) {}

    /** What is known of a letter without reading it. */
    private record Entry(TableShare table, Optional<Place> place, Optional<Place> origin, long weight) {}

    private final LetterBuffer buffer;
    private final Map<Long, Entry> byId = new TreeMap<>();
    private final Map<Place, Set<Long>> byPlace = new HashMap<>();
    /** Letters that move a row, by the key that the target still has it under. */
    private final Map<Place, Long> byOrigin = new HashMap<>();

    private final Map<TableShare, Integer> perTable = new HashMap<>();
    private final Map<Table, RowKeys> keys = new HashMap<>();
    private final Set<Long> edited = new TreeSet<>();
    private long counter;

    /** New letters are numbered from the counter on. */
    DeadLetterFold(LetterBuffer buffer, long counter) {
        this.buffer = buffer;
        this.counter = counter;
    }

    /** Takes in a letter that is stored already. */
    void load(DeadLetter letter) {
        index(letter);
        buffer.offer(letter);
    }

    public long counter() {
        return counter;
    }

    public int size() {
        return byId.size();
    }

    /** All letters, oldest first. */
    public List<DeadLetter> all() {
        return view(ids());
    }

    public List<DeadLetter> of(TableShare table) {
        return view(byId.entrySet().stream()
                .filter(letter -> letter.getValue().table.equals(table))
                .map(Map.Entry::getKey)
                .toList());
    }

    /** The ids of all letters, oldest first. */
    public List<Long> ids() {
        return List.copyOf(byId.keySet());
    }

    /** Those of these letters that exist. */
    public List<DeadLetter> withIds(Collection<Long> ids) {
        return view(ids.stream().filter(byId::containsKey).sorted().toList());
    }

    /** Those of these letters that exist, in groups that take at most so many bytes, or have one letter. */
    public List<List<DeadLetter>> inGroups(Collection<Long> ids, long bytes) {
        List<List<Long>> groups = new ArrayList<>();
        long room = -1;
        for (long id : new TreeSet<>(ids)) {
            Entry entry = byId.get(id);
            if (entry == null) {
                continue;
            }
            if (entry.weight > room) {
                groups.add(new ArrayList<>());
                room = bytes;
            }
            groups.get(groups.size() - 1).add(id);
            room -= entry.weight;
        }
        return groups.stream().map(this::view).toList();
    }

    private List<DeadLetter> view(List<Long> ids) {
        return new AbstractList<>() {
            @Override
            public DeadLetter get(int index) {
                return buffer.get(ids.get(index));
            }

            @Override
            public int size() {
                return ids.size();
            }
        };
    }

    /** The ids of the letters that were made, changed or removed since {@link #stored}. */
    public Set<Long> editedIds() {
        return edited;
    }

    /** Writes the edits, and returns the counter that stands for the letters as they are now. */
    long stored() {
        buffer.write();
        edited.clear();
        return ++counter;
    }

    /** Whether the change touches a row that has a letter. */
    public boolean concerns(Change change) {
        Table table = change.table();
        if (!perTable.containsKey(table.share())) {
            return false;
        }
        Rows rows = Rows.of(change);
        if (table.key().isEmpty() && rows.before != null) {
            return byPlace.containsKey(place(table, rows.before));
        }
        return change instanceof Change.Truncate
                || (!table.key().isEmpty() && (isTaken(table, rows.before) || isTaken(table, rows.after)));
    }

    /** Whether the change touches more than one key, so that it must wait for all changes before it. */
    public boolean spansKeys(Change change) {
        Rows rows = Rows.of(change);
        return change instanceof Change.Truncate || (!change.table().key().isEmpty() && moves(change.table(), rows));
    }

    /** Folds a change into the letter for its row. If the row has none, it creates one with this error. */
    public void add(Change change, String error, OmittedValues target) throws SQLException {
        Table table = change.table();
        Rows rows = Rows.of(change);
        DeadLetter blank =
                new DeadLetter(0, table, null, null, change instanceof Change.Insert, false, error, Instant.now());
        if (table.key().isEmpty()) {
            addKeyless(blank, rows);
            return;
        }
        Row from = rows.before == null ? requireNonNull(rows.after) : rows.before;
        DeadLetter earlier = at(table, from).orElse(blank);
        Row origin = earlier.after() == null ? null : earlier.before();
        if (rows.after == null) {
            vacate(blank, origin);
            release(table, from);
            put(earlier.deleted(from));
            return;
        }

        // A letter holds a whole row, since the one that the target has may be overwritten before a retry.
        Row older = rows.after.isWhole() || earlier.after() != null
                ? earlier.after()
                : target.of(table, from, isTaken(table, from));
        Row row = older == null ? rows.after : rows.after.over(older);
        if (!moves(table, rows)) {
            release(table, row);
            put(earlier.with(origin, row));
            return;
        }
        if (earlier.id() != 0) {
            remove(earlier);
        }
        DeadLetter leftBehind = earlier.deleted(from);
        if (origin != null || leftBehind.keepsValues()) {
            put(numbered(leftBehind));
        }
        at(table, row).ifPresent(covered -> {
            remove(covered);
            vacate(blank, covered.after() == null ? null : covered.before());
        });
        release(table, row);
        Row source = origin == null ? from : origin;
        put(earlier.with(place(table, source).equals(place(table, row)) ? null : source, row));
    }

    /** Follows a TRUNCATE at this time. Only the last values for a table that keeps deleted rows are still to be written. */
    public void truncate(Table table, Instant time) {
        for (DeadLetter letter : of(table.share())) {
            DeadLetter left = letter.deleted(Rows.text(new AddedColumns(letter.table()).stamp(letter.row(), time, 0)));
            if (left.keepsValues()) {
                put(left);
            } else {
                remove(letter);
            }
        }
    }

    /** Stores a letter in place of the one with its id, or under a new id if that is 0. */
    public void put(DeadLetter given) {
        DeadLetter letter = given.id() != 0 ? given : numbered(given);
        unindex(letter.id());
        index(letter);
        buffer.put(letter);
        edited.add(letter.id());
    }

    public void remove(DeadLetter letter) {
        remove(letter.id());
    }

    void remove(long id) {
        unindex(id);
        buffer.remove(id);
        edited.add(id);
    }

    private void index(DeadLetter letter) {
        Entry entry = new Entry(letter.table().share(), place(letter), origin(letter), letter.weight());
        byId.put(letter.id(), entry);
        perTable.merge(entry.table, 1, Integer::sum);
        entry.place.ifPresent(
                place -> byPlace.computeIfAbsent(place, none -> new TreeSet<>()).add(letter.id()));
        entry.origin.ifPresent(origin -> byOrigin.put(origin, letter.id()));
    }

    private void unindex(long id) {
        Entry entry = byId.remove(id);
        if (entry == null) {
            return;
        }
        perTable.computeIfPresent(entry.table, (table, count) -> count == 1 ? null : count - 1);
        entry.place.ifPresent(place -> byPlace.computeIfPresent(place, (same, ids) -> {
            ids.remove(id);
            return ids.isEmpty() ? null : ids;
        }));
        entry.origin.ifPresent(origin -> byOrigin.remove(origin, id));
    }

    /** Equal rows are interchangeable, so a change to a row folds into any letter that would write that row. */
    private void addKeyless(DeadLetter blank, Rows rows) {
        Optional<DeadLetter> earlier = rows.before == null ? Optional.empty() : at(blank.table(), rows.before);
        if (earlier.isEmpty()) {
            put(blank.with(rows.before, rows.after));
        } else if (earlier.get().before() == null && rows.after == null) {
            remove(earlier.get());
        } else {
            put(earlier.get().with(earlier.get().before(), rows.after));
        }
    }

    /** Notes that the source no longer has a row under this key, although the target may still have one. */
    private void vacate(DeadLetter like, @Nullable Row key) {
        if (key != null) {
            put(numbered(like.with(key, null)));
        }
    }

    /** Notes that another row takes this key. A letter that moved a row away from it must no longer delete it. */
    private void release(Table table, Row key) {
        Optional.ofNullable(byOrigin.get(place(table, key)))
                .map(buffer::get)
                .ifPresent(move -> put(move.with(null, move.after())));
    }

    private DeadLetter numbered(DeadLetter letter) {
        return new DeadLetter(
                counter++,
                letter.table(),
                letter.before(),
                letter.after(),
                letter.inserted(),
                letter.keepsValues(),
                letter.error(),
                letter.since());
    }

    private boolean isTaken(Table table, @Nullable Row row) {
        if (row == null) {
            return false;
        }
        Place place = place(table, row);
        return byPlace.containsKey(place) || byOrigin.containsKey(place);
    }

    private Optional<DeadLetter> at(Table table, Row row) {
        return byPlace.getOrDefault(place(table, row), Set.of()).stream()
                .findFirst()
                .map(buffer::get);
    }

    private boolean moves(Table table, Rows rows) {
        return rows.before != null
                && rows.after != null
                && !place(table, rows.before).equals(place(table, rows.after));
    }

    private Optional<Place> place(DeadLetter letter) {
        Row row = letter.after() != null || letter.table().key().isEmpty() ? letter.after() : letter.before();
        return Optional.ofNullable(row).map(present -> place(letter.table(), present));
    }

    private Optional<Place> origin(DeadLetter letter) {
        return Optional.ofNullable(letter.before())
                .filter(before ->
                        letter.after() != null && !letter.table().key().isEmpty())
                .map(before -> place(letter.table(), before));
    }

    private Place place(Table table, Row row) {
        return new Place(
                table.share(),
                table.key().isEmpty()
                        ? digest(row)
                        : keys.computeIfAbsent(table, RowKeys::new).of(row));
    }

    private static String digest(Row row) {
        MessageDigest digest;
        try {
            digest = MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
        for (Object value : row.values()) {
            String text = value instanceof String given ? given.length() + ":" + given : value == null ? "n" : "u";
            digest.update(text.getBytes(UTF_8));
        }
        return HexFormat.of().formatHex(digest.digest());
    }

    /** A change's rows as text. The new row takes omitted key values from the old, or all of them if there is no key. */
    private record Rows(@Nullable Row before, @Nullable Row after) {
        static Rows of(Change change) {
            if (change instanceof Change.Insert insert) {
                return new Rows(null, text(insert.row()));
            }
            if (change instanceof Change.Delete delete) {
                return new Rows(text(delete.before()), null);
            }
            if (!(change instanceof Change.Update update)) {
                return new Rows(null, null);
            }
            if (update.before() == null) {
                return new Rows(null, text(update.after()));
            }
            Row before = text(update.before());
            Row known = before;
            if (!change.table().key().isEmpty()) {
                @Nullable Object[] key = new Object[before.size()];
                Arrays.fill(key, Row.UNCHANGED);
                IntStream.of(change.table().keyIndexes()).forEach(column -> key[column] = before.get(column));
                known = Row.of(key);
            }
            return new Rows(before, text(update.after()).over(known));
        }

        private static Row text(Row row) {
            @Nullable Object[] values = row.values();
            for (int i = 0; i < values.length; i++) {
                Object value = values[i];
                values[i] = value == null || value == Row.UNCHANGED ? value : TextForms.of(value);
            }
            return Row.of(values);
        }
    }
}

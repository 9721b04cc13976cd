package io.copysync.source.changelog.infer;

import static io.copysync.source.changelog.infer.LogColumns.NULL;
import static io.copysync.source.changelog.infer.LogColumns.at;
import static io.copysync.source.changelog.infer.LogColumns.hasValue;
import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.ReplayKeys.Format;
import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.TableName;
import io.copysync.source.changelog.json.BadRecord;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One table of a log. A format tells it the columns, types and key that records show, and gives it images of rows, which
 * it sends on as changes. An image maps column names to values as the log has them, or to {@link Row#UNCHANGED}.
 */
public final class LogTable {
    private static final @Nullable Object[] NO_IMAGE = {};

    private final LogTables log;
    private final LogColumns columns;
    private final TableKey key = new TableKey();
    private final TargetCounterpart target;
    private TableName name;
    private boolean included;

    private @Nullable RowShape shape;

    LogTable(LogTables log, TableName name) {
        this.log = log;
        this.name = name;
        this.included = log.intake.includes(name);
        this.target = new TargetCounterpart(log, name);
        Format format = log.encodings.format();
        this.columns = new LogColumns(format == Format.CANAL || format == Format.MAXWELL);
    }

    public TableName name() {
        return name;
    }

    /** Whether the current record has no effect: it was applied before, or the settings leave this table out. */
    public boolean skipping() {
        return log.skipping() || !included;
    }

    public List<String> columnNames() {
        return columns.names();
    }

    /** Notes a column, with the type that the log states for it, if any. */
    public void column(String column, @Nullable LogType type) {
        LogColumn known = columns.get(column);
        if (type != null && !type.equals(known.stated)) {
            known.stated = type;
            columns.changed = true;
        }
    }

    /** Forgets all other columns. The target keeps them. */
    public void retainColumns(Predicate<String> kept) {
        columns.removeIf(column -> !kept.test(column.name));
    }

    /** Accepts Maxwell's camel-case spelling of a known column's name. */
    public void acceptSpelling(String spelling) {
        LogColumn column = columns.find(spelling);
        if (column != null) {
            columns.alias(spelling, column);
        }
    }

    /** Sets the value that the present rows get if this column is added, unless an earlier record has set it. */
    public void fill(String column, @Nullable Object value) {
        target.fill(column, value);
    }

    /** Notes the key that the log names. An empty list changes nothing. */
    public void key(List<String> names) {
        columns.changed |= key.name(names);
    }

    /** Notes a key that only some records show, and stores it so that later replays know it from their start. */
    public void adoptKey(List<String> names) {
        key(names);
        target.adoptKey(names);
    }

    /** The key's columns. Empty if rows are told apart by all their values. */
    public List<String> key() {
        return keyColumns().stream().map(column -> column.name).toList();
    }

    public boolean hasKey() {
        return !keyColumns().isEmpty();
    }

    /** Whether the target's primary key is deferrable. */
    public boolean defersKey() {
        target.lookUp(columns);
        return target.defersKey();
    }

    /** Stops where the source is about to send all rows again, and the target could not tell them from those that it has. */
    public void refuseDoubling(String copy) {
        if (!skipping() && !hasKey() && holdsRows()) {
            throw new NeedsAttentionException(copy + " of " + name + " begins here. The table has no key and holds rows"
                    + " already, so they would be there twice.\nIf it brings all of the source's rows, remove the"
                    + " target's and start again. If the table has a key, name it:  --set table." + name
                    + ".key=COLUMN");
        }
    }

    /** Stops at a new column whose values in the present rows the log does not show, unless the target has it already. */
    public void refuseUnknownFill(String column) {
        if (!skipping()
                && log.intake.includes(name, column)
                && holdsRows()
                && log.intake
                        .existing(name, List.of(column))
                        .orElseThrow()
                        .types()
                        .isEmpty()) {
            throw new BadRecord(
                    "the source adds the column " + column + " to " + name + ", and the log does not show"
                            + " what its rows got. Add that column in the target, give the rows their values, and replay again.");
        }
    }

    private boolean holdsRows() {
        return exists() && log.intake.holdsRows(name);
    }

    /** Whether the user said that the table has no key. */
    public boolean isStatedKeyless() {
        return userKey().filter(List::isEmpty).isPresent();
    }

    /** Whether the target has the table, or will have once it has caught up. */
    public boolean exists() {
        target.lookUp(columns);
        return target.exists();
    }

    /** Whether all the target's rows come from this reading of the log. */
    public boolean isNew() {
        target.lookUp(columns);
        return target.isNew();
    }

    /** Whether it is certain that no row of the target has NULL in a column. */
    public boolean isNeverNull(String column) {
        return isNew() && !columns.get(column).sawNull;
    }

    /** The error for a change that cannot be applied without a key. */
    public BadRecord keyNeeded(String because) {
        return new BadRecord(because + ", and " + name + " has no key in the log or the target. Give --key " + name
                + "=COLUMN,COLUMN.");
    }

    public void insert(Map<String, ?> after) {
        @Nullable Object[] image = columns.gather(after);
        if (!skipping()) {
            RowShape current = shapeFor(image, NO_IMAGE);
            Row row = current.row(image, null);
            if (!row.isWhole()) {
                throw new BadRecord("a new row of " + name + " has the placeholder of an unchanged value, and the log"
                        + " does not give that value. On the source, set the table's REPLICA IDENTITY FULL.");
            }
            log.send(new Change.Insert(current.table(), row));
            noteHolder(current, image, row);
        }
    }

    /** Changes a row whose old values are not known to be whole. */
    public void update(@Nullable Map<String, ?> before, Map<String, ?> after, boolean partial) {
        update(before, false, after, partial);
    }

    /**
     * Changes a row.
     *
     * @param before its old key or all its old values, if the log has them
     * @param whole whether it is certain that {@code before} has all of them
     * @param partial whether a column that {@code after} lacks is unchanged; otherwise it is NULL
     */
    public void update(@Nullable Map<String, ?> before, boolean whole, Map<String, ?> after, boolean partial) {
        @Nullable Object[] image = columns.gather(after);
        if (skipping()) {
            return;
        }
        @Nullable Object[] old = before == null ? NO_IMAGE : columns.gather(before);
        for (int i = 0; i < Math.min(image.length, old.length); i++) {
            boolean unchanged = image[i] == Row.UNCHANGED || (partial && image[i] == null);
            if (unchanged && old[i] != null && old[i] != NULL) {
                image[i] = old[i];
            }
        }
        RowShape current = shapeFor(image, old);
        Row row = current.row(image, partial ? Row.UNCHANGED : null);
        if (!current.key().isEmpty()) {
            boolean moves = current.changesKey(old, image);
            if (moves && !leavesKey(current, old, whole)) {
                log.send(new Change.Insert(current.table(), row.over(wholeRow(current, old))));
            } else {
                log.send(new Change.Update(current.table(), moves ? current.keyRow(old) : null, row));
            }
            noteHolder(current, image, row);
        } else if (before == null) {
            throw keyNeeded("the update does not give the old row");
        } else {
            Row oldRow = wholeRow(current, old);
            log.send(new Change.Update(current.table(), oldRow, row.over(oldRow)));
        }
    }

    public void delete(Map<String, ?> before) {
        delete(before, false);
    }

    /** Deletes a row. With {@code whole}, it is certain that {@code before} has all its values. */
    public void delete(Map<String, ?> before, boolean whole) {
        @Nullable Object[] old = columns.gather(before);
        if (!skipping()) {
            RowShape current = shapeFor(NO_IMAGE, old);
            if (current.key().isEmpty()) {
                log.send(new Change.Delete(current.table(), wholeRow(current, old)));
            } else if (leavesKey(current, old, whole)) {
                log.send(new Change.Delete(current.table(), current.keyRow(old)));
            }
        }
    }

    private void noteHolder(RowShape current, @Nullable Object[] image, Row row) {
        if (!log.holders.inTransaction() || current.key().isEmpty()) {
            return;
        }
        if (row.isWhole()) {
            log.holders.hold(current.keyDigest(image), current.rowDigest(image));
        } else {
            log.holders.release(current.keyDigest(image));
        }
    }

    /** Whether an old row's key becomes free in the target. It does not if another row has taken it already. */
    private boolean leavesKey(RowShape current, @Nullable Object[] old, boolean whole) {
        long held = current.keyDigest(old);
        if (whole
                && !Arrays.asList(old).contains(Row.UNCHANGED)
                && log.holders.isDisplaced(held, current.rowDigest(old))) {
            return false;
        }
        log.holders.release(held);
        return true;
    }

    public void truncate() {
        if (!skipping() && exists()) {
            boolean known = shape != null && !columns.all().isEmpty();
            log.send(new Change.Truncate(known ? shapeFor(NO_IMAGE, NO_IMAGE).table() : target.shape()));
        }
    }

    /** Makes the target's table fit the columns so far, even if no row follows. */
    public void announce() {
        if (!skipping() && !columns.all().isEmpty()) {
            log.intake.table(shapeFor(NO_IMAGE, NO_IMAGE).table());
        }
    }

    /** Follows a DROP TABLE. The target keeps the rows until the log shows a new table of this name. */
    public void drop() {
        if (!skipping() && exists()) {
            target.drop();
        }
        columns.removeIf(column -> true);
        key.forget();
        log.requestFlush();
    }

    /** Follows a DROP COLUMN. The target keeps the column and its values. */
    public void dropColumn(String column) {
        LogColumn known = columns.find(column);
        String spelled = known == null ? column : known.name;
        columns.removeIf(other -> other == known);
        target.forgetColumn(spelled, wasSent(known));
        if (!skipping()) {
            target.dropColumn(spelled);
        }
    }

    public void renameColumn(String from, String to) {
        LogColumn known = columns.find(from);
        String old = known == null ? from : known.name;
        if (!skipping() && exists() && !old.equals(to)) {
            target.renameColumn(old, to, wasSent(known));
        }
        if (known != null) {
            columns.rename(known, to);
        }
        key.renameColumn(old, to);
        target.renameKeyColumn(old, to);
    }

    /** Takes the name of another table, and returns an empty table for its own old name. */
    LogTable renameTo(LogTable other) {
        LogTable left = new LogTable(log, name);
        if (!skipping() && exists()) {
            if (other.included && other.exists()) {
                throw new BadRecord("the source renames " + name + " to " + other.name + ", and the target has both."
                        + " Drop or rename its " + other.name + ", and replay again.");
            }
            target.renameTo(other.name, left.target);
        } else {
            target.switchTo(other.target);
            shape = null;
            columns.all().forEach(column -> column.lookedUp = false);
        }
        name = other.name;
        included = other.included;
        columns.changed = true;
        return left;
    }

    /** Adds, as text, the columns whose values were all NULL. */
    void addUntypedColumns() {
        List<LogColumn> untyped = columns.all().stream()
                .filter(column -> column.lookedUp && column.type() == null)
                .toList();
        if (shape != null && !untyped.isEmpty()) {
            untyped.forEach(column -> columns.changed |= column.observe("", log.encodings.format()));
            log.intake.table(shapeFor(NO_IMAGE, NO_IMAGE).table());
        }
    }

    private boolean wasSent(@Nullable LogColumn column) {
        return column != null && shape != null && shape.columns().contains(column);
    }

    private Optional<List<String>> userKey() {
        return log.settings().forTable(Keys.TABLE_KEY, name);
    }

    private List<LogColumn> keyColumns() {
        if (columns.changed) {
            target.lookUp(columns);
            key.resolve(name, columns, target.primaryKey(), userKey().orElse(target.adoptedKey()));
        }
        return key.columns();
    }

    /** The table's shape, made anew if a column has changed or these images widen an inferred type. */
    private RowShape shapeFor(@Nullable Object[] image, @Nullable Object[] old) {
        List<LogColumn> keyColumns = keyColumns();
        Format format = log.encodings.format();
        for (LogColumn column : columns.all()) {
            Object value = at(image, column);
            Object oldValue = at(old, column);
            column.sawNull |= value == NULL;
            columns.changed |= hasValue(value) && column.observe(requireNonNull(value), format);
            if (hasValue(oldValue) && (keyColumns.isEmpty() || keyColumns.contains(column))) {
                columns.changed |= column.observe(requireNonNull(oldValue), format);
            }
        }
        RowShape current = shape;
        if (current == null || columns.changed) {
            current = RowShape.of(name, columns.all(), keyColumns, log);
            target.adopt(current);
            columns.changed = false;
            shape = current;
        }
        return current;
    }

    private Row wholeRow(RowShape current, @Nullable Object[] image) {
        Row row = current.row(image, null);
        if (!row.isWhole()) {
            throw keyNeeded("the old row is not whole");
        }
        return row;
    }
}

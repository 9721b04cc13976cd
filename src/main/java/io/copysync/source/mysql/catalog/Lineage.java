package io.copysync.source.mysql.catalog;

import static java.util.Objects.requireNonNull;

import io.copysync.event.ForeignKey;
import io.copysync.event.TableName;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.sql.Clause;
import io.copysync.source.mysql.sql.ColumnSpec;
import io.copysync.source.mysql.sql.Effect;
import io.copysync.source.mysql.sql.Names;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows one table and its columns through the DDL in the binlog. It tells whether the rows in the target are still
 * right, and in which shapes the rows that are still in the binlog were written.
 */
public final class Lineage {

    /** The table's name and columns up to a statement. */
    record Step(BinlogPosition until, TableName name, List<TrackedColumn> columns) {}

    /** It is not certain what became of the table's rows. The message says why. */
    static final class Unknown extends Exception {
        private static final long serialVersionUID = 1L;

        Unknown(String why) {
            super(why, null, false, false);
        }
    }

    private final MySqlFingerprint before;
    private final List<TrackedColumn> original;
    private final List<Step> steps = new ArrayList<>();
    private List<TrackedColumn> columns;
    private @Nullable TableName name;
    private @Nullable String doubt;

    /** The first step after which it is not certain which columns the rows under the table's name had. */
    private int lostAt = Integer.MAX_VALUE;

    /** The first step that has removed the table from its stored name. */
    private int leftAt = Integer.MAX_VALUE;

    private int keyChangedAt = Integer.MAX_VALUE;
    private final NavigableSet<Integer> actionsChangedAt = new TreeSet<>();
    private int outsiderChangedAt = -1;

    /** Where the last statement ends that concerned the table, or any other under its stored name. */
    private BinlogPosition settledAt = BinlogPosition.ORIGIN;

    Lineage(MySqlFingerprint before) {
        this.before = before;
        this.original =
                before.table().columns().stream().map(TrackedColumn::new).toList();
        Whereabouts last = before.whereabouts();
        this.name = last == null ? before.table().name() : last.name();
        this.columns = last == null ? original : TrackedColumn.resume(original, last);
    }

    /** Whether an effect may change which table has this name, or how its rows are logged. */
    public static boolean touches(Effect effect, TableName table) {
        return (effect instanceof Effect.Altered altered && altered.table().equals(table))
                || (effect instanceof Effect.Renamed renamed && renamed.from().equals(table))
                || (effect instanceof Effect.Dropped dropped && dropped.table().equals(table))
                || (effect instanceof Effect.Unknown unknown && unknown.tables().contains(table))
                || (effect instanceof Effect.DroppedDatabase database
                        && database.name().equals(table.schema()));
    }

    /** The name under which an effect puts a table, or null. */
    public static @Nullable TableName arrival(Effect effect) {
        if (effect instanceof Effect.Renamed renamed) {
            return renamed.to();
        }
        return effect instanceof Effect.Created created ? created.table() : null;
    }

    /** The table's name after the statements so far, or null if it was dropped. */
    @Nullable
    TableName name() {
        return name;
    }

    /** Where the first statement that touched the table ends. */
    Optional<BinlogPosition> firstTouched() {
        return steps.stream().map(Step::until).findFirst();
    }

    Optional<BinlogPosition> lastTouched() {
        return steps.stream().map(Step::until).max(Comparator.naturalOrder());
    }

    /** The table's names after the statements so far, which are all up to a position. */
    Whereabouts whereabouts(BinlogPosition at) {
        Map<String, String> origins = new TreeMap<>();
        for (TrackedColumn column : columns) {
            if (column.origin != null) {
                origins.put(column.name, column.origin.name());
            }
        }
        return new Whereabouts(
                at, name, columns.stream().map(column -> column.name).toList(), origins);
    }

    /** Notes a reason to copy the table again. The first reason is the one that is reported. */
    void doubt(String why) {
        doubt = doubt == null ? why : doubt;
    }

    void apply(Effect effect, BinlogPosition position) {
        TableName storedName = before.table().name();
        if (touches(effect, storedName)
                || storedName.equals(arrival(effect))
                || (name != null && touches(effect, name))) {
            settledAt = position;
        }
        if (before.outsiders().stream().anyMatch(parent -> touches(effect, parent.name()))) {
            steps.add(new Step(position, Objects.requireNonNullElse(name, storedName), columns));
            outsiderChangedAt = step();
            doubt("a table that its foreign keys lead to has changed");
        }
        if (name == null || !touches(effect, name)) {
            // A copy that ran meanwhile may have read the other table, even if the names were swapped back.
            if (storedName.equals(arrival(effect)) && !storedName.equals(name)) {
                doubt("another table has taken its name");
            }
            return;
        }
        steps.add(new Step(position, name, columns));
        if (effect instanceof Effect.Altered altered) {
            alter(altered.clauses());
        } else if (effect instanceof Effect.Unknown unknown) {
            loseTrack(unknown.why());
        } else {
            leftAt = Math.min(leftAt, step());
            name = arrival(effect);
        }
    }

    /** What the statements tell of the table's earlier shapes, for when {@link #confirm} has failed. */
    EarlierShapes earlierShapes() {
        return new EarlierShapes(
                before,
                original,
                steps,
                columns,
                name,
                new EarlierShapes.Turns(lostAt, leftAt, keyChangedAt, actionsChangedAt, outsiderChangedAt, settledAt));
    }

    /** Whether the table's foreign keys act on the same columns, and in the same way, as the stored ones. */
    boolean hasSameActions(TableDefinition now) {
        return actions(before.table(), key -> today(key.childColumns(), now))
                .equals(actions(now, ForeignKey::childColumns));
    }

    /** New name by old name, for every column that is left. */
    Map<String, String> allRenames() {
        return renames(column -> column.name);
    }

    /** The same, as a definition spells the names, if the statements lead to it. */
    Map<String, String> renamedColumns(TableDefinition now) {
        return leadsTo(now) ? renames(column -> now.column(column.name).name()) : Map.of();
    }

    private Map<String, String> renames(Function<TrackedColumn, String> today) {
        Map<String, String> renamed = new TreeMap<>();
        for (TrackedColumn column : columns) {
            String name = today.apply(column);
            if (column.origin != null && !column.origin.name().equals(name)) {
                renamed.put(column.origin.name(), name);
            }
        }
        return renamed;
    }

    /** The value that each added column has in the older rows, where it is not NULL. */
    Map<String, String> fills(TableDefinition now, Map<String, Optional<String>> defaults) throws Unknown {
        Map<String, String> fills = new TreeMap<>();
        for (TrackedColumn column : columns) {
            if (column.origin == null) {
                String today = now.column(column.name).name();
                if (!defaults.containsKey(today) || column.defaultChanged) {
                    throw new Unknown("the values of its new column " + today + " are not known");
                }
                requireNonNull(defaults.get(today)).ifPresent(text -> fills.put(today, text));
            }
        }
        return fills;
    }

    /** Checks that the statements explain today's definition, and have left every value as it was. */
    void confirm(TableDefinition now) throws Unknown {
        TableDefinition then = before.table();
        if (doubt != null) {
            throw new Unknown(doubt);
        }
        if (!leadsTo(now)
                || then.versioned() != now.versioned()
                || !then.engine().equals(now.engine())) {
            throw new Unknown("it has changed in a way that the binlog does not explain");
        }
        for (int i = 0; i < columns.size(); i++) {
            confirm(columns.get(i), now.columns().get(i), now);
        }
        if (!today(then.key(), now).equals(now.key())) {
            throw new Unknown("its key has changed");
        }
        if (!hasSameActions(now)) {
            throw new Unknown("its foreign keys have changed");
        }
    }

    private void confirm(TrackedColumn column, ColumnDefinition today, TableDefinition now) throws Unknown {
        ColumnDefinition origin = column.origin;
        if (wasTaken(today.name()) && (origin == null || !origin.name().equals(today.name()))) {
            throw new Unknown("another column has taken the name " + today.name());
        }
        if (origin == null) {
            return;
        }
        boolean sameType = today.type().equals(origin.type());
        boolean feedsAnother =
                now.columns().stream().anyMatch(other -> other.generation().contains(Names.quote(today.name())));
        if (!today.keepsValuesOf(origin)
                || (!sameType && column.lastRedefined < 0)
                || (feedsAnother && !(sameType && today.collation().equals(origin.collation())))) {
            throw new Unknown("the change to its column " + today.name() + " may have changed values");
        }
    }

    /** The shapes that the table's rows have in the binlog after a position, in terms of today's definition. */
    List<MySqlFingerprint.Era> eras(TableDefinition now, Map<String, String> fills, BinlogPosition after)
            throws Unknown {
        List<MySqlFingerprint.Era> eras = new ArrayList<>();
        for (MySqlFingerprint.Era era : before.eras()) {
            eras.add(era.followedBy(column -> today(column, now), fills));
        }
        for (int i = 0; i < steps.size(); i++) {
            Step step = steps.get(i);
            List<ColumnDefinition> definitions = new ArrayList<>();
            for (TrackedColumn column : step.columns()) {
                definitions.add(definitionAt(i, column, now));
            }
            List<String> becomes =
                    step.columns().stream().map(column -> today(column, now)).toList();
            eras.add(new MySqlFingerprint.Era(step.until(), step.name(), definitions, becomes, fills));
        }
        return eras.stream().filter(era -> era.until().isAfter(after)).toList();
    }

    private ColumnDefinition definitionAt(int step, TrackedColumn column, TableDefinition now) throws Unknown {
        if (column.origin != null && step <= column.firstRedefined) {
            return column.origin;
        }
        if (!columns.contains(column)) {
            return ColumnDefinition.unknown(column.name);
        }
        if (step <= column.lastRedefined) {
            throw new Unknown("its column " + column.name + " was changed more than once");
        }
        return now.column(column.name);
    }

    /** Like the server, this finds columns by their old names first, and then places new and moved ones in order. */
    private void alter(List<Clause> clauses) {
        Map<String, TrackedColumn> old = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        columns.forEach(column -> old.put(column.name, column));
        columns = new ArrayList<>(columns);
        for (Clause clause : clauses) {
            if (clause instanceof Clause.ChangeColumn change) {
                subject(old, change.name(), change.ifExists()).ifPresent(column -> redefine(column, change.column()));
            } else if (clause instanceof Clause.RenameColumn rename) {
                subject(old, rename.name(), rename.ifExists()).ifPresent(column -> column.name = rename.newName());
            } else if (clause instanceof Clause.DropColumn drop) {
                subject(old, drop.name(), drop.ifExists()).ifPresent(columns::remove);
            } else if (clause instanceof Clause.ChangeDefault change) {
                subject(old, change.column(), false).ifPresent(column -> column.defaultChanged = true);
            } else {
                noteTurn(clause);
                dangerOf(clause).ifPresent(this::doubt);
            }
        }
        for (Clause clause : clauses) {
            if (clause instanceof Clause.AddColumn add) {
                if (find(add.column().name()).isEmpty()) {
                    place(new TrackedColumn(add.column(), step()), add.after());
                } else if (!add.ifNotExists()) {
                    loseTrack("the binlog adds its column " + add.column().name() + " twice");
                }
            } else if (clause instanceof Clause.ChangeColumn change && change.after() != null) {
                subject(old, change.name(), true).ifPresent(column -> place(column, change.after()));
            }
        }
        for (TrackedColumn column : columns) {
            int stored = before.table().indexOf(column.name);
            if (stored >= 0 && !original.get(stored).equals(column)) {
                doubt("another column has taken the name " + column.name);
            }
        }
        if (before.table().versioned() && !clauses.isEmpty()) {
            loseTrack("it is versioned, and was altered");
        }
    }

    /** Why a clause that names no column may have changed rows, even if a later statement undoes it. */
    private Optional<String> dangerOf(Clause clause) {
        if (clause instanceof Clause.AddColumn) {
            return Optional.empty();
        } else if (clause instanceof Clause.DropConstraint drop) {
            return Optional.of("its key or foreign key " + drop.name() + " was dropped")
                    .filter(why -> matters(drop.name()));
        } else if (clause instanceof Clause.SetEngine set) {
            return Optional.of("its engine was set to " + set.engine())
                    .filter(why -> !set.engine().equals(before.table().engine()));
        } else if (clause instanceof Clause.ChangeRows change) {
            return Optional.of(change.what() + " may have changed rows");
        } else if (clause instanceof Clause.ConvertText convert) {
            return Optional.of("its text was converted to " + convert.charset());
        }
        return Optional.of("a primary key, or a foreign key with an action, was added");
    }

    private Optional<TrackedColumn> subject(Map<String, TrackedColumn> old, String column, boolean ifExists) {
        if (!old.containsKey(column) && !ifExists) {
            loseTrack("the binlog alters a column " + column + " that it was not known to have");
        }
        return Optional.ofNullable(old.get(column));
    }

    private void redefine(TrackedColumn column, ColumnSpec spec) {
        column.name = spec.name();
        column.redefine(step(), spec.type());
    }

    /** The number of the step that is being applied. */
    private int step() {
        return steps.size() - 1;
    }

    private void loseTrack(String why) {
        lostAt = Math.min(lostAt, step());
        doubt(why);
    }

    /** Notes a clause after which rows are identified, encoded or cascaded to in another way. */
    private void noteTurn(Clause clause) {
        String dropped = clause instanceof Clause.DropConstraint drop && matters(drop.name()) ? drop.name() : null;
        if (clause instanceof Clause.AddPrimaryKey || before.table().keyIndex().equalsIgnoreCase(dropped)) {
            keyChangedAt = Math.min(keyChangedAt, step());
        } else if (clause instanceof Clause.AddCascade || dropped != null) {
            actionsChangedAt.add(step());
        } else if (clause instanceof Clause.ConvertText) {
            columns.forEach(column -> column.convertText(step()));
        }
    }

    private void place(TrackedColumn column, @Nullable String after) {
        columns.remove(column);
        columns.add(
                after == null
                        ? columns.size()
                        : find(after).map(columns::indexOf).orElse(-1) + 1,
                column);
    }

    private boolean matters(String constraint) {
        TableDefinition table = before.table();
        return constraint.equalsIgnoreCase(table.keyIndex())
                || table.foreignKeys().keySet().stream().anyMatch(constraint::equalsIgnoreCase)
                // Renaming a table also renames the foreign keys whose names the server chose.
                || (constraint.contains("_ibfk_") && !table.foreignKeys().isEmpty());
    }

    private boolean leadsTo(TableDefinition now) {
        return now.name().equals(name)
                && columns.size() == now.columns().size()
                && IntStream.range(0, columns.size()).allMatch(i -> now.indexOf(columns.get(i).name) == i);
    }

    /** Whether the target has a column of this name already, so that it cannot give the name to another. */
    boolean wasTaken(String column) {
        return before.table().columnNames().contains(column) || before.retired().contains(column);
    }

    private List<String> today(List<String> oldNames, TableDefinition now) {
        return oldNames.stream().map(oldName -> today(oldName, now)).toList();
    }

    private String today(String oldName, TableDefinition now) {
        int index = before.table().indexOf(oldName);
        return index < 0 ? "" : today(original.get(index), now);
    }

    private String today(TrackedColumn column, TableDefinition now) {
        return columns.contains(column) && now.indexOf(column.name) >= 0
                ? now.column(column.name).name()
                : "";
    }

    private static Set<List<Object>> actions(TableDefinition table, Function<ForeignKey, List<String>> columns) {
        return table.foreignKeys().values().stream()
                .map(key -> List.<Object>of(columns.apply(key), key.onDelete(), key.onUpdate()))
                .collect(Collectors.toSet());
    }

    private Optional<TrackedColumn> find(String column) {
        return columns.stream()
                .filter(each -> each.name.equalsIgnoreCase(column))
                .findFirst();
    }
}

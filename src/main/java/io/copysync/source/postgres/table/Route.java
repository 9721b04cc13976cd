package io.copysync.source.postgres.table;

import io.copysync.event.Change;
import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.source.postgres.catalog.CatalogTable;
import io.copysync.source.postgres.catalog.Comparison;
import io.copysync.source.postgres.catalog.Fingerprint;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Turns the log's rows of one announced shape into changes to the table as it is now. */
public final class Route {
    /** The OIDs of text and varchar, between which a column changes without a rewrite or a new binary form. */
    private static final Set<Long> TEXTS = Set.of(25L, 1043L);

    private final Table table;
    private final PackedRow.Layout layout;

    /** Gives a row of the log the table's columns. */
    private final UnaryOperator<Row> adapter;

    /** Takes the field of each of the table's columns, or -1 for one that the rows lack. */
    Route(Table table, PackedRow.Layout layout, int[] fields) {
        this.table = table;
        this.layout = layout;
        this.adapter = adapter(table, layout, fields);
    }

    /**
     * Matches an announced shape to a surveyed table.
     *
     * @param partition the partition that was announced with it, if any
     * @return null if it is not certain which columns the fields are, or if they do not identify rows as the key does
     */
    static @Nullable Route of(
            Comparison known, Relation relation, @Nullable Relation partition, long commit, boolean binary) {
        Fingerprint fingerprint = known.fingerprint();
        List<Relation.Field> announced = relation.fields();
        boolean settled = commit >= fingerprint.changedAt();
        List<Integer> numbers = columnNumbers(fingerprint, announced.size(), settled);
        if (numbers == null) {
            return null;
        }
        List<CatalogTable.Attribute> attributes = known.table().attributes();
        int[] fields = attributes.stream()
                .mapToInt(attribute -> numbers.indexOf(attribute.number()))
                .toArray();
        String[] types = new String[announced.size()];
        Arrays.fill(types, "");
        for (int i = 0; i < fields.length; i++) {
            if (fields[i] >= 0) {
                if (!matches(announced.get(fields[i]), attributes.get(i), settled)) {
                    return null;
                }
                types[fields[i]] = attributes.get(i).type().binary();
            }
        }
        Set<String> key = IntStream.range(0, announced.size())
                .filter(i -> fingerprint.key().contains(numbers.get(i)))
                .mapToObj(i -> announced.get(i).name())
                .collect(Collectors.toSet());
        // A partitioned table announces its own identity, but its rows come with that of their partition.
        Relation holder = known.table().partitioned() ? partition : relation;
        boolean identified = key.size() == fingerprint.key().size()
                && (holder == null
                        || identifies(holder, key, known.table().key().full()));
        return identified
                ? new Route(
                        known.shape(), new PackedRow.Layout(announced.size(), binary ? List.of(types) : null), fields)
                : null;
    }

    /** The numbers of the columns in a row that has this many, or null if the table never had such a shape. */
    private static @Nullable List<Integer> columnNumbers(Fingerprint fingerprint, int count, boolean settled) {
        List<Integer> present = fingerprint.shape().carried();
        List<Integer> earlier = fingerprint.baseline().carried();
        if (count == present.size()) {
            return present;
        }
        if (!settled && count == earlier.size()) {
            return earlier;
        }
        return !settled && count > earlier.size() && count < present.size() ? present.subList(0, count) : null;
    }

    /** Before a change is settled, the log may still have a column under an earlier name. */
    private static boolean matches(Relation.Field field, CatalogTable.Attribute attribute, boolean settled) {
        long type = attribute.type().oid();
        boolean sameForm = field.typeOid() == type || (TEXTS.contains(field.typeOid()) && TEXTS.contains(type));
        return sameForm && (!settled || field.name().equals(attribute.column().name()));
    }

    /** Under a FULL identity that the table has lost since, its key may have been dropped without a trace. */
    private static boolean identifies(Relation relation, Set<String> key, boolean fullNow) {
        if (relation.fullIdentity()) {
            return fullNow;
        }
        Set<String> flagged = relation.fields().stream()
                .filter(Relation.Field::inKey)
                .map(Relation.Field::name)
                .collect(Collectors.toSet());
        return !flagged.isEmpty() && flagged.equals(key);
    }

    /** The layout of the rows that the log holds. */
    public PackedRow.Layout layout() {
        return layout;
    }

    public Change insert(Row row) {
        return new Change.Insert(table, adapter.apply(row));
    }

    /** The old row may be null if the key is the same. Only its key is used, unless the table has none. */
    public Change update(@Nullable Row before, Row after) {
        return new Change.Update(table, before == null ? null : adapter.apply(before), adapter.apply(after));
    }

    public Change delete(Row before) {
        return new Change.Delete(table, adapter.apply(before));
    }

    public Change truncate() {
        return new Change.Truncate(table);
    }

    /** Rows stay packed if they lack only columns that get NULL, such as the generated ones that the log never has. */
    private static UnaryOperator<Row> adapter(Table table, PackedRow.Layout layout, int[] fields) {
        int[] lacking =
                IntStream.range(0, fields.length).filter(i -> fields[i] < 0).toArray();
        boolean inOrder = Arrays.equals(
                IntStream.of(fields).filter(field -> field >= 0).toArray(),
                IntStream.range(0, layout.size()).toArray());
        if (!inOrder
                || IntStream.of(lacking).anyMatch(i -> table.columns().get(i).fill() != null)) {
            return row -> rearrange(table, row, fields);
        }
        if (lacking.length == 0) {
            return UnaryOperator.identity();
        }
        List<String> types = layout.binaryTypes();
        PackedRow.Layout wider = new PackedRow.Layout(
                fields.length,
                types == null
                        ? null
                        : IntStream.of(fields)
                                .mapToObj(field -> field < 0 ? "" : types.get(field))
                                .toList());
        return row ->
                row instanceof PackedRow packed ? packed.withNulls(wider, lacking) : rearrange(table, row, fields);
    }

    private static Row rearrange(Table table, Row row, int[] fields) {
        @Nullable Object[] logged = row.values();
        @Nullable Object[] values = new Object[fields.length];
        for (int i = 0; i < fields.length; i++) {
            values[i] = fields[i] < 0 ? table.columns().get(i).fill() : logged[fields[i]];
        }
        return Row.of(values);
    }
}

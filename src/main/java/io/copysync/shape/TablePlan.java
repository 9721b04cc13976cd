package io.copysync.shape;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.copysync.event.BinaryValue;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Keeping;
import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.postgres.PgType;
import io.copysync.postgres.RefusedValue;
import io.copysync.postgres.TextForms;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How one source table becomes its target table. Every row passes through here on its way to the target or to a
 * comparison, whether it comes from the stream or from a snapshot.
 */
public final class TablePlan {

    /**
     * Where one column of the target gets its values.
     *
     * @param index the column's place in the source's rows
     * @param renamed whether its name differs by more than letter case and length
     */
    record Origin(int index, boolean renamed, @Nullable Conversion conversion) {}

    private final Table source;
    private final Table target;
    private final List<Origin> origins;
    private final List<String> excluded;
    private final List<String> conditions;
    private final int[] kept;

    /** The places of the converted columns in the target's rows. */
    private final int[] converted;

    private final boolean needsText;

    TablePlan(Table source, Table target, List<Origin> origins, List<String> excluded, List<String> conditions) {
        this.conditions = conditions;
        this.source = source;
        this.target = target.equals(source) ? source : target;
        this.origins = origins;
        this.excluded = excluded;
        this.kept = origins.stream().mapToInt(Origin::index).toArray();
        this.converted = IntStream.range(0, kept.length)
                .filter(i -> origins.get(i).conversion() != null)
                .toArray();
        this.needsText = !IntStream.of(converted).allMatch(this::isMaskedText);
    }

    public Table source() {
        return source;
    }

    public Table target() {
        return target;
    }

    /** Whether any value is converted or masked, so that only the plan can tell what the target holds. */
    public boolean convertsValues() {
        return converted.length > 0;
    }

    /** Whether the source must send text. A mask of a text column needs none, since both forms of a text are the same. */
    public boolean needsText() {
        return needsText;
    }

    /** The conditions that a row must meet. The plan does not evaluate them: the package {@code filter} does. */
    public List<String> conditions() {
        return conditions;
    }

    public AppliedRules rules() {
        Map<String, String> renamed = new TreeMap<>();
        Map<String, String> conversions = new TreeMap<>();
        for (int i = 0; i < kept.length; i++) {
            Origin origin = origins.get(i);
            String name = target.columns().get(i).name();
            if (origin.renamed()) {
                renamed.put(name, source.columns().get(origin.index()).name());
            }
            if (origin.conversion() != null) {
                conversions.put(name, origin.conversion().toString());
            }
        }
        List<String> filter = new ArrayList<>(conditions);
        filter.addAll(ConditionText.allOf(conditions).dependencies(source));
        return new AppliedRules(renamed, conversions, filter);
    }

    /** What a source column is in the target. Empty if it is excluded. */
    public Optional<Column> targetColumn(String sourceColumn) {
        return place(sourceColumn).map(target.columns()::get);
    }

    public boolean converts(String sourceColumn) {
        return conversion(sourceColumn).isPresent();
    }

    /** The target's text for the text of a source column's value. Empty if the value does not fit. */
    public Optional<String> convertText(String sourceColumn, String text) {
        return Optional.ofNullable(convert(sourceColumn, text))
                .filter(value -> !RefusedValue.is(value))
                .map(TextForms::of);
    }

    /** Converts one value of a source column. One that does not fit becomes a {@link RefusedValue}. */
    public @Nullable Object convert(String sourceColumn, @Nullable Object value) {
        Optional<Conversion> conversion = conversion(sourceColumn);
        return conversion.isPresent() ? conversion.get().apply(value) : value;
    }

    /** The columns that are left out, under the names that they would have in the target without a rule. */
    public List<String> excluded() {
        return excluded;
    }

    /**
     * Splits the table's rows in a snapshot into at most this many parts, whose rows have the target's shape. Excluded
     * columns are not read at all.
     *
     * @param binary whether rows may hold values in the source's binary forms
     */
    public List<Snapshot.Part> read(Snapshot snapshot, SourceTable table, boolean binary, int atMost) {
        return snapshot.split(table, select(source.columnNames()), binary && !needsText, atMost).stream()
                .<Snapshot.Part>map(part -> out -> part.read(row -> out.accept(map(row))))
                .toList();
    }

    /** The binary type of each of the target's columns, given those of the source's. */
    public List<String> binaryTypes(List<String> ofSource) {
        return Stream.concat(
                        select(ofSource).stream(),
                        target.keeping().columns().stream()
                                .map(added -> added.type().equals("text") ? "text" : "timestamptz"))
                .toList();
    }

    /** The target's table without the columns that its {@link Keeping} adds. The rows that this plan gives have that shape. */
    public Table values() {
        List<Column> columns = target.columns().subList(0, kept.length);
        List<String> names = columns.stream().map(Column::name).toList();
        return new Table(
                target.name(),
                columns,
                target.key().stream().filter(names::contains).toList(),
                target.types());
    }

    /** From a list with one entry per source column, picks the entries of the columns that reach the target. */
    public <T> List<T> select(List<T> perSourceColumn) {
        return IntStream.of(kept).mapToObj(perSourceColumn::get).toList();
    }

    @SuppressWarnings("ReferenceEquality") // The constructor makes equal tables the same object.
    public Change map(Change change) {
        if (target == change.table() && !convertsValues()) {
            return change;
        }
        if (change instanceof Change.Insert insert) {
            return new Change.Insert(target, map(insert.row()));
        }
        if (change instanceof Change.Update update) {
            Row before = update.before();
            return new Change.Update(target, before == null ? null : map(before), map(update.after()));
        }
        if (change instanceof Change.Delete delete) {
            return new Change.Delete(target, map(delete.before()));
        }
        return new Change.Truncate(target);
    }

    /** Takes a whole source row, or one from which a snapshot has left the excluded columns out already. */
    private Row map(Row row) {
        Row selected = kept.length == row.size() ? row : row.select(kept);
        if (!convertsValues()) {
            return selected;
        }
        if (!needsText && selected instanceof PackedRow packed) {
            return packed.withTexts(converted, (column, text) -> (String) convert(column, text));
        }
        @Nullable Object[] values = selected.values();
        for (int i : converted) {
            // The fold compares keys by their form, so a masked value keeps the form in which it came.
            boolean binary = values[i] instanceof BinaryValue;
            Object value = convert(i, values[i]);
            values[i] = binary && value instanceof String text ? new BinaryValue("text", text.getBytes(UTF_8)) : value;
        }
        return Row.of(values);
    }

    private @Nullable Object convert(int place, @Nullable Object value) {
        return requireNonNull(origins.get(place).conversion()).apply(value);
    }

    private boolean isMaskedText(int place) {
        PgType type = PgType.parse(source.columns().get(kept[place]).type());
        return requireNonNull(origins.get(place).conversion()).mask() != null && type.isUnpaddedText();
    }

    private Optional<Conversion> conversion(String sourceColumn) {
        return place(sourceColumn).map(origins::get).map(Origin::conversion);
    }

    private Optional<Integer> place(String sourceColumn) {
        return IntStream.range(0, kept.length)
                .filter(i -> source.columns().get(kept[i]).name().equals(sourceColumn))
                .boxed()
                .findFirst();
    }
}

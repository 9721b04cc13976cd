package io.copysync.source.postgres.table;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.PackedRow;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.source.Intake;
import io.copysync.source.live.Drain;
import io.copysync.source.live.Ending;
import io.copysync.source.postgres.catalog.CatalogWatch;
import io.copysync.source.postgres.catalog.ColumnLineage;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A table whose changes go to a {@link Drain}, in whatever shape they were logged. */
final class DrainedTable extends FollowedTable {
    private final ColumnLineage lineage;
    private final Drain drain;
    private final Function<Relation.Field, Optional<String>> typeNames;
    private final int[] retyped;

    /** The places of the announced shape's columns for which the target would supply another column's value, or another row's. */
    private int[] displaced = {};

    private boolean keyIsDisplaced;

    /** Takes a function that names a field's type, unless the source has dropped it. */
    DrainedTable(
            ColumnLineage lineage,
            boolean partitioned,
            long position,
            Drain drain,
            Function<Relation.Field, Optional<String>> typeNames) {
        super(partitioned, position);
        this.lineage = lineage;
        this.drain = drain;
        this.typeNames = typeNames;
        this.retyped = places(lineage::isRetyped);
    }

    @Override
    @Nullable
    Ending resolve(CatalogWatch watch, long commit, int transaction, boolean binary) {
        Relation relation = requireNonNull(announced);
        if (!drain.hasDeparted() && !watch.fitsAt(relation.oid(), commit, transaction)) {
            return new Ending.SchemaChanged();
        }
        // The rules for another name may hide what those for this one let through.
        if (drain.hasDeparted() && !relation.name().equals(lineage.table().name())) {
            return cannotApply("it was written to under another name");
        }
        Optional<ColumnLineage.Match> match = lineage.match(
                relation.fields().stream().map(Relation.Field::name).toList(),
                relation.fields().stream().map(Relation.Field::typeOid).toList(),
                transaction,
                drain::hides);
        route = match.flatMap(found -> route(relation, found.columns())).orElse(null);
        match.ifPresent(found -> {
            keyIsDisplaced = !Collections.disjoint(key(relation, found.columns()), found.displaced());
            displaced = places(name -> keyIsDisplaced || found.displaced().contains(name));
        });
        return route != null && match.orElseThrow().complete()
                ? null
                : cannotApply("it is not certain which columns or key some of its logged rows had");
    }

    @Override
    @Nullable
    Ending pass(Change logged, Intake intake) {
        // Until the copy, the target cannot be trusted to have what an update omits.
        Change change = logged instanceof Change.Update update ? update.completed() : logged;
        if (keyIsDisplaced) {
            drain.missed(Drain.DISPLACED_KEY);
        }
        if (change instanceof Change.Update update && !update.after().isWhole()) {
            if (omitsAny(update, retyped)) {
                drain.missed("an update omits a large value that a change of its type may have rewritten");
            }
            if (omitsAny(update, displaced)) {
                return cannotApply("an update omits a large value, after a column has taken another's name");
            }
        }
        drain.change(change);
        return null;
    }

    @Override
    @Nullable
    Ending cannotApply(String why) {
        drain.missed(why);
        return null;
    }

    private int[] places(Predicate<String> test) {
        List<String> names = lineage.table().columnNames();
        return IntStream.range(0, names.size())
                .filter(i -> test.test(names.get(i)))
                .toArray();
    }

    private static boolean omitsAny(Change.Update update, int[] columns) {
        return IntStream.of(columns).anyMatch(column -> update.after().get(column) == Row.UNCHANGED);
    }

    /** Takes the column of each field. Where a name was used twice, the column that had it first holds that time's values. */
    private Optional<Route> route(Relation relation, List<String> fieldColumns) {
        Table today = lineage.table();
        List<Column> columns = new ArrayList<>(today.columns());
        fieldColumns.stream()
                .distinct()
                .filter(name -> !name.isEmpty() && !today.columnNames().contains(name))
                .forEach(name -> columns.add(Column.of(name, "text")));
        int[] fields = columns.stream()
                .mapToInt(column -> fieldColumns.indexOf(column.name()))
                .toArray();
        for (int i = 0; i < fields.length; i++) {
            if (fields[i] >= 0) {
                Relation.Field field = relation.fields().get(fields[i]);
                String type = typeNames
                        .apply(field)
                        .or(() -> lineage.formerType(field.typeOid()))
                        .orElse("text");
                // A filter compares the earlier texts as it does today's.
                Column column = columns.get(i);
                boolean collatable = type.equals(column.type()) || type.matches("text|character[^\\[]*");
                columns.set(i, column.withType(type).withCollation(collatable ? column.collation() : null));
            }
        }
        List<String> key = key(relation, fieldColumns);
        return key.contains("") || !fieldColumns.containsAll(key)
                ? Optional.empty()
                : Optional.of(new Route(
                        new Table(today.name(), columns, key, today.types()),
                        new PackedRow.Layout(fieldColumns.size(), null),
                        fields));
    }

    /** The columns that identified the rows. Whole old rows can be identified by today's key. */
    private List<String> key(Relation relation, List<String> fieldColumns) {
        Relation holder = partition == null ? relation : partition;
        Set<String> flagged = holder.fields().stream()
                .filter(Relation.Field::inKey)
                .map(Relation.Field::name)
                .collect(toSet());
        List<String> key = IntStream.range(0, fieldColumns.size())
                .filter(i -> flagged.contains(relation.fields().get(i).name()))
                .mapToObj(fieldColumns::get)
                .toList();
        List<String> today = lineage.table().key();
        return holder.fullIdentity() || key.isEmpty() || Set.copyOf(key).equals(Set.copyOf(today)) ? today : key;
    }
}

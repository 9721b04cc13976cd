package io.copysync.pipeline;

import static java.util.stream.Collectors.toMap;

import io.copysync.event.Column;
import io.copysync.event.ForeignKey;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.RefusedValue;
import io.copysync.shape.ReadyTypes;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.Cascade;
import io.copysync.source.CascadeLink;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Translates cascades to the target's columns and types. Their links rarely change, so that translation is kept. */
final class CascadeMapping {
    private final ShapeRules mapping;
    private final ReadyTypes ready;
    private final Map<TableName, TablePlan> children = new HashMap<>();
    private List<CascadeLink> sourceLinks = List.of();
    private List<CascadeLink> targetLinks = List.of();
    private Map<TableName, Table> targets = Map.of();

    /** The links whose parent, itself a child of another link, has its key in another form than the link's child. */
    private List<CascadeLink> unlike = List.of();

    CascadeMapping(ShapeRules mapping, ReadyTypes ready) {
        this.mapping = mapping;
        this.ready = ready;
    }

    /** Empty if the target's values cannot tell which rows it reaches, so that the children must be copied. */
    Optional<Cascade> map(Cascade cascade) {
        if (!cascade.links().equals(sourceLinks)) {
            translate(cascade.links());
        }
        if (unlike.stream().anyMatch(link -> cascade.reach().contains(link.key().parent()))) {
            return Optional.empty();
        }
        ForeignKey key = cascade.link().key();
        Row before = convert(key, cascade.before());
        Row after = cascade.after() == null ? null : convert(key, cascade.after());
        CascadeLink first = targetLinks.get(sourceLinks.indexOf(cascade.link()));
        return isRefused(before) || isRefused(after)
                ? Optional.empty()
                : Optional.of(new Cascade(first, targetLinks, before, after));
    }

    /** The target table of each child of the cascade that was mapped last, by its name in the source. */
    Map<TableName, Table> targets() {
        return targets;
    }

    private ForeignKey withTargetColumns(ForeignKey key) {
        ForeignKey mapped = mapping.map(key);
        return new ForeignKey(
                key.child(),
                mapped.childColumns(),
                key.parent(),
                mapped.parentColumns(),
                key.onDelete(),
                key.onUpdate());
    }

    private void translate(List<CascadeLink> links) {
        sourceLinks = links;
        targetLinks = links.stream()
                .map(link -> new CascadeLink(withTargetColumns(link.key()), link.collations(), link.child()))
                .toList();
        children.clear();
        links.stream()
                .map(CascadeLink::child)
                .filter(child -> mapping.includes(child.name()))
                .forEach(child -> children.computeIfAbsent(child.name(), name -> mapping.map(child, ready)));
        targets = children.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, child -> child.getValue().target()));
        unlike = links.stream()
                .filter(link -> children.containsKey(link.key().parent()))
                .filter(link -> !conversions(link.key().parent(), link.key().parentColumns())
                        .equals(conversions(link.key().child(), link.key().childColumns())))
                .toList();
    }

    private List<Optional<String>> conversions(TableName table, List<String> columns) {
        Optional<TablePlan> plan = Optional.ofNullable(children.get(table));
        return columns.stream()
                .map(column -> plan.flatMap(known -> known.targetColumn(column)
                        .map(Column::name)
                        .map(known.rules().conversions()::get)))
                .toList();
    }

    /** Turns the parent's values into those that the child has for them. */
    private Row convert(ForeignKey key, Row row) {
        TablePlan child = children.get(key.child());
        if (child == null || !child.convertsValues()) {
            return row;
        }
        @Nullable Object[] values = row.values();
        Arrays.setAll(values, i -> child.convert(key.childColumns().get(i), values[i]));
        return Row.of(values);
    }

    private static boolean isRefused(@Nullable Row row) {
        return row != null && Stream.of(row.values()).anyMatch(RefusedValue::is);
    }
}

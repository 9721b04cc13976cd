package io.copysync.pipeline;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import io.copysync.event.Column;
import io.copysync.event.ForeignKey;
import io.copysync.event.KeyAction;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.RefusedValue;
import io.copysync.shape.ConditionText;
import io.copysync.shape.ReadyTypes;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.shape.mask.Mask;
import io.copysync.source.Cascade;
import io.copysync.source.CascadeLink;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Translates cascades to the target's columns and types. Their links rarely change, so that translation is kept. */
final class CascadeMapping {
    private final ShapeRules mapping;
    private final ReadyTypes ready;
    private final Predicate<TableName> hasFunctions;
    private final Map<TableName, TablePlan> children = new HashMap<>();
    private List<CascadeLink> sourceLinks = List.of();
    private List<CascadeLink> targetLinks = List.of();
    private Map<TableName, Table> targets = Map.of();

    /** The links whose parent, itself a child of another link, has its key in another form than the link's child. */
    private List<CascadeLink> unlike = List.of();

    /** Takes a test for the tables whose rows a program's function may change or drop. */
    CascadeMapping(ShapeRules mapping, ReadyTypes ready, Predicate<TableName> hasFunctions) {
        this.hasFunctions = hasFunctions;
        this.mapping = mapping;
        this.ready = ready;
    }

    /** Empty if the target's values cannot tell which rows it reaches, so that the children must be copied. */
    Optional<Cascade> map(Cascade cascade) {
        if (!cascade.links().equals(sourceLinks)) {
            translate(cascade.links());
        }
        Set<TableName> reach = cascade.reach();
        List<CascadeLink> further = cascade.links().stream()
                .filter(link -> reach.contains(link.key().parent()))
                .toList();
        boolean onlyDeletes = cascade.after() == null
                && cascade.link().key().onDelete() == KeyAction.CASCADE
                && further.stream().noneMatch(link -> link.key().onDelete() == KeyAction.SET_NULL);
        if (!canFollow(cascade.link(), onlyDeletes)
                || further.stream()
                        .anyMatch(link -> unlike.contains(link)
                                || isFiltered(link.key().parent())
                                || !canFollow(link, onlyDeletes))) {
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

    /**
     * Whether the target finds a child's rows by its key, and keeps the same ones afterwards. A hash finds them, unless the source
     * takes several spellings as equal. A masked parent's clear value must not reach the target.
     */
    private boolean canFollow(CascadeLink link, boolean onlyDeletes) {
        ForeignKey key = link.key();
        TablePlan child = requireNonNull(children.get(key.child()));
        for (int i = 0; i < key.childColumns().size(); i++) {
            String mask = child.targetColumn(key.childColumns().get(i))
                    .map(Mask::labelOf)
                    .orElse(null);
            if (mask == null
                    ? mapping.masks().masks(key.parent(), key.parentColumns().get(i))
                    : !Mask.isHash(mask) || link.collations().containsKey(i)) {
                return false;
            }
        }
        return !hasFunctions.test(key.child())
                && (onlyDeletes
                        || child.conditions().isEmpty()
                        || ConditionText.allOf(child.conditions()).columnsOf(child.source()).stream()
                                .noneMatch(input -> key.childColumns().contains(input.name())));
    }

    /** The target lacks some rows of such a table, so it cannot follow a cascade through them. */
    private boolean isFiltered(TableName table) {
        return !mapping.conditions().of(table).isEmpty();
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

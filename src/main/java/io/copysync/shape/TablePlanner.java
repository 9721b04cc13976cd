package io.copysync.shape;

import io.copysync.SettingsException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import io.copysync.postgres.RefusedValue;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TextForms;
import io.copysync.shape.mask.Mask;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Applies the rules to one table, and refuses those that cannot hold together. */
final class TablePlanner {
    private final ShapeRules rules;
    private final Table source;
    private final TableName name;
    private final List<String> key;
    private final ColumnTyping typing;
    private final List<Column> columns = new ArrayList<>();
    private final List<TablePlan.Origin> origins = new ArrayList<>();

    /** The source's name for each column of the target. */
    private final Map<String, String> sourceNames = new LinkedHashMap<>();

    /** The {@code key} is under the source's names. */
    TablePlanner(ShapeRules rules, Table source, List<String> key, ReadyTypes ready) {
        this.rules = rules;
        this.source = source;
        this.name = source.name();
        this.key = key;
        this.typing = new ColumnTyping(rules.columnRules(), source, key, rules.name(name), ready);
    }

    TablePlan plan() {
        for (int i = 0; i < source.columns().size(); i++) {
            if (rules.includes(name, source.columns().get(i).name())) {
                add(i);
            }
        }
        for (String column : key) {
            if (!sourceNames.containsValue(column)) {
                throw new SettingsException("The key of %s needs the column %s, which is excluded or does not exist."
                                .formatted(name, column)
                        + "\nCorrect its include-columns, exclude-columns or key setting.");
            }
        }
        if (columns.isEmpty()) {
            throw new SettingsException(name + " has no column to sync.\nLeave it out:  --set tables.exclude=" + name);
        }
        origins.stream()
                .filter(origin -> origin.renamed() || origin.conversion() != null)
                .forEach(origin ->
                        refuseIfComputedFrom(source.columns().get(origin.index()), origin.conversion() != null));
        source.columns().stream()
                .filter(column -> !rules.includes(name, column.name()))
                .forEach(column -> refuseIfComputedFrom(column, false));
        List<String> excluded =
                new ArrayList<>(source.columnNames().stream().map(rules::column).toList());
        excluded.removeAll(sourceNames.values().stream().map(rules::column).toList());
        Table target = new Table(rules.name(name), columns, rules.columns(name, key), types());
        return new TablePlan(
                source,
                rules.keepRules().extend(target, name),
                List.copyOf(origins),
                excluded,
                rules.conditions().of(name));
    }

    private void add(int index) {
        Column column = withNeededCollation(source.columns().get(index));
        String mapped = rules.column(name, column.name());
        String other = sourceNames.put(mapped, column.name());
        if (other != null) {
            String moved = rules.isCalledLikeSystemColumn(other) ? other : column.name();
            throw new SettingsException("The columns %s and %s of %s would both be %s in the target."
                            .formatted(other, column.name(), name, mapped)
                    + "\nRename one:       --set column." + name + "." + moved + ".rename=NAME"
                    + "\nor leave it out:  --set table." + name + ".exclude-columns=" + moved);
        }
        boolean renamed = !mapped.equals(rules.plainName(column.name()));
        Optional<Mask> mask = rules.masks().of(name, column, key.contains(column.name()));
        if (mask.isPresent()) {
            columns.add(mask.get().describe(column, mapped));
            origins.add(new TablePlan.Origin(index, renamed, Conversion.of(mask.get())));
            return;
        }
        Optional<Conversion> conversion = typing.choose(SourceType.of(column, source.types()), mapped);
        columns.add(conversion
                .map(used -> new Column(
                        mapped, used.to().type(), column.nullable(), column.generation(), fill(column.fill(), used)))
                .orElse(column.named(mapped)));
        origins.add(new TablePlan.Origin(index, renamed, conversion.orElse(null)));
    }

    /** The target may lack a collation, so its column gets one only if a generated column's values depend on it. */
    private Column withNeededCollation(Column column) {
        boolean unneeded = column.collation() != null
                && source.columns().stream()
                        .flatMap(other -> Stream.ofNullable(other.generation()))
                        .noneMatch(expression ->
                                new ConditionText(expression).columnsOf(source).contains(column));
        return unneeded ? column.withCollation(null) : column;
    }

    /** A fill that does not fit becomes text that the type rejects. It matters only if the column has to be added. */
    private static @Nullable String fill(@Nullable String fill, Conversion conversion) {
        Object converted = conversion.apply(fill);
        if (RefusedValue.is(converted)) {
            return fill + " (the value of the older rows, which does not fit)";
        }
        return converted == null ? null : TextForms.of(converted);
    }

    /** The target computes a generated column from the source's expression, which knows only the source's columns. */
    private void refuseIfComputedFrom(Column changed, boolean converted) {
        Pattern mention = Pattern.compile("(?<![\\w$])%s(?![\\w$])|%s"
                .formatted(Pattern.quote(changed.name()), Pattern.quote(Sql.quote(changed.name()))));
        for (Column column : source.columns()) {
            String generation = column.generation();
            if (generation != null
                    && sourceNames.containsValue(column.name())
                    && (column.equals(changed)
                            ? converted
                            : mention.matcher(generation).find())) {
                throw new SettingsException(
                        ("%1$s.%2$s cannot be hidden or get another name or type, since the target computes the generated column %3$s"
                                        + " as the source does.\nRemove the rule, or leave that column out:  --set"
                                        + " table.%1$s.exclude-columns=%3$s")
                                .formatted(name, changed.name(), column.name()));
            }
        }
    }

    private List<UserType> types() {
        boolean computes = columns.stream().anyMatch(column -> column.generation() != null);
        List<UserType> types = new ArrayList<>(source.types().stream()
                .filter(type -> computes || !(type instanceof UserType.Function))
                .toList());
        List<String> replaced = origins.stream()
                .filter(origin -> origin.conversion() != null)
                .map(origin -> source.columns().get(origin.index()).type())
                .toList();
        for (UserType type : List.copyOf(types)) {
            if (replaced.stream().anyMatch(old -> old.startsWith(type.name())) && !isUsed(type, types)) {
                types.remove(type);
            }
        }
        types.addAll(typing.enums());
        return types;
    }

    /** Errs towards keeping a type, which costs no more than creating it. */
    private boolean isUsed(UserType type, List<UserType> types) {
        return Stream.concat(
                        columns.stream().flatMap(column -> Stream.of(column.type(), column.generation())),
                        types.stream().filter(other -> !other.equals(type)))
                .anyMatch(user -> Objects.toString(user, "").contains(type.name()));
    }
}

package io.copysync.migrate.mysql;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.shape.TablePlan;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.Tokens;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Translates one table's indexes. */
final class Indexes {
    /** In characters of four bytes, what an entry of a PostgreSQL B-tree can hold. */
    private static final int LONGEST_ENTRY = 650;

    /**
     * One part of an index's key.
     *
     * @param column null for an expression
     * @param whole whether it is all of a column's value
     */
    private record Part(String sql, @Nullable SyncedColumn column, boolean whole) {
        boolean losesIndifferenceToCase() {
            return column != null && LetterCase.isLostIn(column);
        }

        /** The part without its order, and in lower case if the source ignores case in it. */
        String caseless() {
            String value = sql.replaceFirst(" DESC$", "");
            if (!losesIndifferenceToCase()) {
                return value;
            }
            String name = requireNonNull(column).quoted();
            return value.replace(name, "lower(" + name + ")");
        }
    }

    private final Translation out;
    private final TablePlan plan;
    private final LetterCase letterCase;

    /** The sets of target columns that a foreign key may refer to. */
    private final Set<Set<String>> uniqueKeys = new HashSet<>();

    Indexes(Translation out, TablePlan plan, LetterCase letterCase) {
        this.letterCase = letterCase;
        this.out = out;
        this.plan = plan;
        uniqueKeys.add(Set.copyOf(plan.target().key()));
    }

    boolean isUnique(List<SyncedColumn> columns) {
        return uniqueKeys.contains(
                columns.stream().map(column -> column.target().name()).collect(toSet()));
    }

    /** Translates a definition that starts with PRIMARY KEY, KEY, or a word before KEY. */
    void add(Tokens sql) {
        boolean primary = sql.take("PRIMARY");
        boolean unique = primary || sql.take("UNIQUE");
        String kind = sql.at("KEY") ? "" : sql.next().text();
        sql.expect("KEY");
        String name = primary ? "PRIMARY" : sql.name();
        String what = name + " of " + plan.source().name();
        switch (kind) {
            case "" ->
                Translation.failure("The index " + what, () -> add(name, unique, sql))
                        .ifPresent(text -> out.leaveIndex(text, "If it is needed, create it in the target."));
            case "FULLTEXT" ->
                out.leaveIndex(
                        "The full-text index " + what + " is not translated.",
                        "Create a GIN index on to_tsvector(...) in the target, and replace MATCH ... AGAINST with @@.");
            case "SPATIAL" ->
                out.leaveIndex(
                        "The spatial index " + what + " is not translated.",
                        "Install PostGIS, give the column the type public.geometry with column.*.type, and create a GiST index.");
            default ->
                out.leaveIndex(
                        "The " + kind + " index " + what + " is not translated.",
                        "If it is needed, create one in the target.");
        }
    }

    private void add(String name, boolean unique, Tokens sql) {
        List<Part> parts =
                sql.group().items().stream().map(part -> part(part, unique)).toList();
        if (unique && parts.stream().anyMatch(Part::losesIndifferenceToCase)) {
            letterCase.addKey(plan, name, parts.stream().map(Part::caseless).toList());
        }
        if (unique && parts.stream().allMatch(Part::whole)) {
            Set<String> columns = parts.stream()
                    .map(part ->
                            part.column() == null ? "" : part.column().target().name())
                    .collect(toSet());
            // The sync builds the primary key, which for a table without one is a unique index.
            if (name.equals("PRIMARY")
                    || columns.equals(Set.copyOf(plan.target().key()))) {
                return;
            }
            uniqueKeys.add(columns);
        }

        SyncedColumn first = parts.get(0).column();
        // No query would use an index on a prefix, and a hash index takes a value of any length.
        String definition =
                !unique && parts.size() == 1 && first != null && !parts.get(0).whole()
                        ? "USING hash (" + first.quoted() + ")"
                        : parts.stream().map(Part::sql).collect(joining(", ", "(", ")"));
        out.addIndex(plan.target().name(), name, unique, definition);
    }

    private Part part(Tokens sql, boolean unique) {
        Part part = sql.at("(")
                ? new Part("(" + new Expressions(plan, "").whole(sql.group()).sql() + ")", null, false)
                : columnPart(sql, unique);
        String order = sql.take("DESC") ? " DESC" : "";
        sql.expectEnd();
        return new Part(part.sql() + order, part.column(), part.whole());
    }

    private Part columnPart(Tokens sql, boolean unique) {
        SyncedColumn column = SyncedColumn.require(plan, sql.name());
        String prefix = sql.at("(") ? sql.group().next().text() : null;
        boolean unbounded = column.type().name().matches(".*(text|blob)") || column.kind() == ColumnKind.GEOMETRY;
        boolean isLong = unbounded || column.type().length() > LONGEST_ENTRY;
        // Only MariaDB has a unique key on all of a long value, for which it indexes a hash too.
        if (prefix == null ? !unbounded : !unique && !isLong) {
            return new Part(column.quoted(), column, true);
        }
        Untranslatable.unless(
                !column.isConverted() || (column.isTextInTarget() && column.kind() == ColumnKind.TEXT),
                "it holds a part of " + column.name() + ", which has another type in the target");
        String value = prefix == null
                ? "md5(" + column.quoted() + ")"
                : "substr(%s, 1, %s)".formatted(column.quoted(), prefix);
        return new Part(value, column, false);
    }
}

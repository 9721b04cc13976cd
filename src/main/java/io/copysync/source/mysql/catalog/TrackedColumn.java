package io.copysync.source.mysql.catalog;

import static java.util.Objects.requireNonNull;

import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.ColumnSpec;
import io.copysync.source.mysql.sql.MySqlType;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One column through all statements. A step is the number of statements that have touched the table before. */
final class TrackedColumn {
    /** Its stored definition, or null if a statement added it. */
    final @Nullable ColumnDefinition origin;

    /** The type that each step has stated for it. It is empty where a step has changed it without stating one. */
    private final NavigableMap<Integer, Optional<MySqlType>> stated = new TreeMap<>();

    String name;
    int firstRedefined = Integer.MAX_VALUE;
    int lastRedefined = -1;
    boolean defaultChanged;

    TrackedColumn(ColumnDefinition origin) {
        this.origin = origin;
        this.name = origin.name();
    }

    TrackedColumn(ColumnSpec added, int step) {
        this(added.name(), Optional.of(added.type()), step);
    }

    private TrackedColumn(String name, Optional<MySqlType> type, int step) {
        this.origin = null;
        this.name = name;
        stated.put(step, type);
    }

    /** Gives the stored columns their later names, and returns those that are left with those that were added, in order. */
    static List<TrackedColumn> resume(List<TrackedColumn> stored, Whereabouts last) {
        Map<String, TrackedColumn> byOrigin = new HashMap<>();
        stored.forEach(column -> byOrigin.put(column.name, column));
        List<TrackedColumn> columns = new ArrayList<>();
        for (String name : last.columns()) {
            TrackedColumn column =
                    byOrigin.getOrDefault(last.origins().get(name), new TrackedColumn(name, Optional.empty(), -1));
            column.name = name;
            columns.add(column);
        }
        return columns;
    }

    void redefine(int step, @Nullable MySqlType type) {
        lastRedefined = step;
        firstRedefined = Math.min(firstRedefined, step);
        defaultChanged = true;
        stated.put(step, Optional.ofNullable(type));
    }

    /** Follows a conversion of all the table's text to another character set. */
    void convertText(int step) {
        ColumnKind kind = stated.isEmpty()
                ? requireNonNull(origin).kind()
                : stated.lastEntry().getValue().map(MySqlType::kind).orElse(ColumnKind.TEXT);
        if (Set.of(ColumnKind.TEXT, ColumnKind.ENUM, ColumnKind.SET).contains(kind)) {
            redefine(step, null);
        }
    }

    /**
     * Its definition before a step, as far as that can be told.
     *
     * @param last its definition after all steps, or null if that is not known
     */
    Optional<ColumnDefinition> definitionBefore(int step, @Nullable ColumnDefinition last) {
        if (origin != null && step <= firstRedefined) {
            return Optional.of(origin);
        }
        if (last != null && step > lastRedefined) {
            return Optional.of(last);
        }
        // A statement need not name the character set, so it counts as known only where both ends agree on it.
        List<ColumnDefinition> texts = Stream.of(origin, last)
                .filter(end -> end != null && !end.collation().isEmpty())
                .toList();
        boolean oneCharset =
                texts.stream().map(ColumnDefinition::charset).distinct().count() == 1;
        return Optional.ofNullable(stated.lowerEntry(step))
                .flatMap(Map.Entry::getValue)
                .flatMap(type -> ColumnDefinition.stated(
                        origin == null ? name : origin.name(),
                        type,
                        oneCharset ? texts.get(0).collation() : ""));
    }
}

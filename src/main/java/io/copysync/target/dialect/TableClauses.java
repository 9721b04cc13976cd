package io.copysync.target.dialect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.copysync.event.Column;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** The clauses of one table's DDL. It starts as the user's settings say, and a dialect fills in the rest. */
final class TableClauses {
    /** The kinds of key, from the strongest to the weakest. */
    enum Key {
        PRIMARY,
        /** An index that finds rows, where the engine cannot keep them unique. */
        INDEX,
        NONE
    }

    private static final int LONGEST_NAME = 63;
    private static final int NAME_STEM = 40;

    final Layout layout;
    final List<String> prerequisites = new ArrayList<>();
    Key key;
    String keyColumns;

    @Nullable
    String accessMethod;

    Map<String, String> options;
    /** What follows {@code DISTRIBUTED}. */
    @Nullable
    String distributed;

    List<Layout.SortColumn> sortKey;

    @Nullable
    Integer tablets;

    @Nullable
    Partitioning partitioning;

    TableClauses(Layout layout) {
        this.layout = layout;
        this.key = layout.table().key().isEmpty() ? Key.NONE : layout.keyPlacesRows() ? Key.PRIMARY : Key.INDEX;
        this.keyColumns = Sql.quote(layout.table().key());
        this.accessMethod = layout.accessMethod();
        this.options = layout.optionsOver();
        this.sortKey = layout.sortKey();
        this.tablets = layout.tablets();
        this.partitioning = layout.partitioning();
        this.distributed = switch (layout.placement()) {
            case DEFAULT -> null;
            case HASH -> "BY (" + Sql.quote(layout.distribution()) + ")";
            case RANDOM -> "RANDOMLY";
            case REPLICATED, RANGE, COLOCATED -> layout.placement().name();
        };
    }

    /** The statements that create the table under this name. Partitions are named after the table's own. */
    List<String> create(TableName name, boolean withKey) {
        List<String> statements = new ArrayList<>(prerequisites);
        String head = "CREATE TABLE " + Sql.quote(name) + " (\n  " + elements(withKey) + "\n)";

        if (partitioning == null) {
            statements.add(head + storage() + placement() + split());
        } else if (partitioning.listsPartitions()) {
            statements.add(head + storage() + placement() + "\nPARTITION BY " + partitioning.clause());
        } else {
            // A partitioned table stores nothing itself, so its partitions take the storage clauses.
            statements.add(head + "\nPARTITION BY " + partitioning.clause() + clause("DISTRIBUTED %s", distributed));
            List<String> bounds = partitioning.bounds();
            for (int i = 0; i < bounds.size(); i++) {
                TableName partition = sibling(bounds.get(i).equals("DEFAULT") ? "_default" : "_p" + i);
                statements.add("CREATE TABLE %s PARTITION OF %s %s"
                                .formatted(Sql.quote(partition), Sql.quote(name), bounds.get(i))
                        + storage()
                        + order()
                        + split());
            }
        }
        if (withKey && key == Key.INDEX) {
            statements.addAll(addKey(name));
        }
        return statements;
    }

    List<String> addKey(TableName name) {
        return switch (key) {
            case PRIMARY -> List.of("ALTER TABLE " + Sql.quote(name) + " ADD PRIMARY KEY (" + keyColumns + ")");
            case INDEX -> List.of("CREATE INDEX ON " + Sql.quote(name) + " (" + keyColumns + ")");
            case NONE -> List.of();
        };
    }

    /** The table's name with a suffix, kept short enough and distinct from those of other tables. */
    TableName sibling(String suffix) {
        TableName table = layout.table().name();
        String stem = table.name();
        if ((stem + suffix).getBytes(UTF_8).length > LONGEST_NAME) {
            while (stem.getBytes(UTF_8).length > NAME_STEM) {
                stem = stem.substring(0, stem.offsetByCodePoints(stem.length(), -1));
            }
            stem += "_" + Integer.toHexString(table.name().hashCode());
        }
        return new TableName(table.schema(), stem + suffix);
    }

    private String elements(boolean withKey) {
        StringJoiner elements = new StringJoiner(",\n  ");
        for (Column column : layout.table().columns()) {
            elements.add(Sql.quote(column.name()) + " " + column.declaredType()
                    + (column.generation() == null ? "" : " GENERATED ALWAYS AS (" + column.generation() + ") STORED")
                    + (column.nullable() ? "" : " NOT NULL"));
        }
        if (withKey && key == Key.PRIMARY) {
            elements.add("PRIMARY KEY (" + keyColumns + ")");
        }
        return elements.toString();
    }

    private String storage() {
        String list = options.entrySet().stream()
                .map(option -> option.getKey() + "=" + option.getValue())
                .collect(joining(", "));
        return clause("USING %s", accessMethod) + clause("WITH (%s)", list);
    }

    private String placement() {
        return clause("DISTRIBUTED %s", distributed) + order();
    }

    private String order() {
        return clause(
                "ORDER BY (%s)",
                sortKey.stream()
                        .map(column -> Sql.quote(column.name()) + (column.descending() ? " DESC" : ""))
                        .collect(joining(", ")));
    }

    private String split() {
        return clause("SPLIT INTO %s TABLETS", tablets);
    }

    private static String clause(String form, @Nullable Object value) {
        return value == null || value.toString().isEmpty() ? "" : "\n" + form.formatted(value);
    }
}

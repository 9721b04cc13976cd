package io.copysync.source.mysql.catalog;

import io.copysync.event.Finding;
import io.copysync.event.ForeignKey;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.Names;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The source's tables as they are now.
 *
 * @param tables with the ancestors of each by foreign keys that act, in any database, as far as the user may see them
 * @param defaults by table and column, the text of the value that adding the column gave to older rows; a column is
 *     missing if that is not known, and empty if it is NULL
 * @param createdAt when each InnoDB table was created or last rebuilt, which reveals a reload that the binlog omits
 */
public record MySqlCatalog(
        Map<TableName, TableDefinition> tables,
        Map<TableName, Map<String, Optional<String>>> defaults,
        Map<TableName, String> createdAt) {
    static final String TABLES = """
            SELECT table_schema, table_name, table_type, engine, UNIX_TIMESTAMP(create_time) FROM information_schema.tables
            WHERE %s AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')""";
    private static final String WITH_OTHER_DATA = """
            SELECT table_schema, table_name, table_type FROM information_schema.tables
            WHERE %s AND table_type NOT IN ('BASE TABLE', 'VIEW', 'SYSTEM VIEW', 'TEMPORARY')""";
    private static final String USER_DATABASES = "table_schema NOT IN (" + SourceServer.SYSTEM_DATABASES + ")";
    private static final String COLUMNS = """
            SELECT table_schema, table_name, column_name, data_type, column_type, is_nullable, collation_name,
              COALESCE(character_maximum_length, numeric_precision), COALESCE(datetime_precision, numeric_scale),
              generation_expression, extra, column_default
            FROM information_schema.columns WHERE %s ORDER BY ordinal_position""";
    private static final String UNIQUE_INDEXES = """
            SELECT table_schema, table_name, index_name, column_name FROM information_schema.statistics
            WHERE %s AND non_unique = 0 ORDER BY index_name <> 'PRIMARY', index_name, seq_in_index""";
    private static final String CHILDREN = """
            SELECT DISTINCT table_schema, table_name FROM information_schema.key_column_usage
            WHERE %s AND referenced_table_name IS NOT NULL""";

    /** The most characters, at four bytes each, that a PostgreSQL index entry can hold. */
    private static final int LONGEST_KEY = 650;

    public static MySqlCatalog read(SourceServer server, Predicate<TableName> included) {
        return server.ask("Cannot read the source's catalog", connection -> {
            MySqlCatalog catalog = new MySqlCatalog(
                    new TreeMap<>(Comparator.comparing(Names::quote)), new HashMap<>(), new HashMap<>());
            if (server.database().isEmpty()) {
                catalog.add(server, connection, included, USER_DATABASES);
            } else {
                catalog.add(server, connection, included, "table_schema = ?", server.database());
            }
            Set<TableName> asked = new HashSet<>(catalog.tables.keySet());
            for (Deque<TableName> open = new ArrayDeque<>(asked); !open.isEmpty(); ) {
                TableDefinition child = catalog.tables.get(open.remove());
                for (ForeignKey key : child == null
                        ? List.<ForeignKey>of()
                        : child.foreignKeys().values()) {
                    if (asked.add(key.parent())) {
                        catalog.addOne(server, connection, key.parent());
                        open.add(key.parent());
                    }
                }
            }
            return catalog;
        });
    }

    /** Warns of the included objects that hold data which is not synced. */
    public static List<Finding> leftBehind(SourceServer server, Predicate<TableName> included) {
        List<Finding> findings = new ArrayList<>();
        inScope(server, WITH_OTHER_DATA).forEach((name, rows) -> {
            String type = rows.get(0)[0];
            if (included.test(name)) {
                findings.add(
                        type.equals("SYSTEM VERSIONED")
                                ? Finding.warning(
                                        "The history of " + name + " is left behind: only its current rows are synced.",
                                        "If you need it, export it with SELECT ... FOR SYSTEM_TIME ALL.")
                                : Finding.warning(
                                        "The " + type.toLowerCase(Locale.ROOT) + " " + name
                                                + " is left behind: only tables are synced.",
                                        "If the target needs it, create it there and set its value."));
            }
        });
        findings.sort(Comparator.comparing(Finding::text));
        return findings;
    }

    /** Runs a query about the source's database, or about all its databases if the URL names none. */
    static Map<TableName, List<String[]>> inScope(SourceServer server, String template) {
        boolean everyDatabase = server.database().isEmpty();
        String query = template.formatted(everyDatabase ? USER_DATABASES : "table_schema = ?");
        Object[] values = everyDatabase ? new Object[0] : new Object[] {server.database()};
        return server.ask("Cannot read the source's catalog", connection -> rows(server, connection, query, values));
    }

    /** Whether nothing has changed that a survey must look at. */
    public boolean matches(MySqlCatalog other) {
        return tables.equals(other.tables) && createdAt.equals(other.createdAt);
    }

    /** The tables from which a cascade can reach this one, as far as the user may see them. */
    List<TableDefinition> ancestors(TableDefinition table) {
        List<TableDefinition> found = new ArrayList<>(List.of(table));
        for (int i = 0; i < found.size(); i++) {
            for (ForeignKey key : found.get(i).foreignKeys().values()) {
                TableDefinition parent = tables.get(key.parent());
                if (parent != null && !found.contains(parent)) {
                    found.add(parent);
                }
            }
        }
        return found.subList(1, found.size());
    }

    public static Optional<TableDefinition> table(SourceServer server, Connection connection, TableName name)
            throws SQLException {
        MySqlCatalog catalog = new MySqlCatalog(new HashMap<>(), new HashMap<>(), new HashMap<>());
        catalog.addOne(server, connection, name);
        return Optional.ofNullable(catalog.tables.get(name));
    }

    private void addOne(SourceServer server, Connection connection, TableName name) throws SQLException {
        add(server, connection, name::equals, "table_schema = ? AND table_name = ?", name.schema(), name.name());
    }

    private void add(
            SourceServer server, Connection connection, Predicate<TableName> wanted, String where, Object... values)
            throws SQLException {
        Map<TableName, List<String[]>> found = rows(server, connection, TABLES.formatted(where), values);
        Map<TableName, List<String[]>> columns = rows(server, connection, COLUMNS.formatted(where), values);
        Map<TableName, List<String[]>> indexes = rows(server, connection, UNIQUE_INDEXES.formatted(where), values);
        Set<TableName> children =
                rows(server, connection, CHILDREN.formatted(where), values).keySet();
        for (var entry : found.entrySet()) {
            TableName name = entry.getKey();
            List<String[]> described = columns.get(name);
            if (described == null || !wanted.test(name)) {
                continue;
            }
            List<ColumnDefinition> definitions = new ArrayList<>();
            Map<String, Optional<String>> fills = new HashMap<>();
            for (String[] row : described) {
                ColumnDefinition column = column(row);
                definitions.add(column);
                ColumnDefaults.putDefault(fills, server.flavor(), column, row[8], row[9]);
            }
            Map.Entry<String, List<String>> key = key(definitions, indexes.getOrDefault(name, List.of()));
            String[] table = entry.getValue().get(0);
            defaults.put(name, fills);
            // Other engines also renew this time at a TRUNCATE or a restart.
            if ("InnoDB".equalsIgnoreCase(table[1]) && table[2] != null) {
                createdAt.put(name, table[2]);
            }
            tables.put(
                    name,
                    new TableDefinition(
                            name,
                            definitions,
                            key.getValue(),
                            key.getKey(),
                            String.valueOf(table[1]).toLowerCase(Locale.ROOT),
                            table[0].equals("SYSTEM VERSIONED"),
                            children.contains(name) ? ForeignKeyReader.read(server, connection, name) : Map.of()));
        }
    }

    /** Runs a query whose first two columns name a table, and groups the other columns by that table. */
    private static Map<TableName, List<String[]>> rows(
            SourceServer server, Connection connection, String sql, Object[] values) throws SQLException {
        Sql.RowReader<Map.Entry<TableName, String[]>> reader = row -> {
            String[] rest = new String[row.getMetaData().getColumnCount() - 2];
            for (int i = 0; i < rest.length; i++) {
                rest[i] = row.getString(i + 3);
            }
            return Map.entry(new TableName(server.fold(row.getString(1)), server.fold(row.getString(2))), rest);
        };
        return Sql.list(connection, sql, reader, values).stream()
                .collect(Collectors.groupingBy(
                        Map.Entry::getKey, Collectors.mapping(Map.Entry::getValue, Collectors.toList())));
    }

    private static ColumnDefinition column(String[] row) {
        return new ColumnDefinition(
                row[0],
                row[1].toLowerCase(Locale.ROOT),
                row[2],
                row[3].equals("YES"),
                Objects.toString(row[4], ""),
                Long.parseLong(Objects.toString(row[5], "0")),
                Integer.parseInt(Objects.toString(row[6], "0")),
                Objects.toString(row[7], ""),
                String.valueOf(row[8]).contains("auto_increment"));
    }

    /** Chooses the key as InnoDB does: the primary key, or else a unique index without a nullable column. */
    private static Map.Entry<String, List<String>> key(List<ColumnDefinition> columns, List<String[]> parts) {
        Map<String, ColumnDefinition> byName = new HashMap<>();
        columns.forEach(column -> byName.put(column.name(), column));
        Map<String, List<String>> indexes = new LinkedHashMap<>();
        for (String[] part : parts) {
            ColumnDefinition column = byName.get(part[1]);
            // The server appends the row's end time to a versioned table's keys. All current rows share it.
            boolean period = column == null
                    ? "row_end".equals(part[1])
                    : column.generation().equals("ROW END");
            if (!period) {
                indexes.computeIfAbsent(part[0], index -> new ArrayList<>()).add(part[1]);
            }
        }
        return indexes.entrySet().stream()
                .filter(index -> index.getValue().stream().map(byName::get).allMatch(c -> c != null && !c.nullable()))
                .filter(index -> index.getKey().equals("PRIMARY")
                        || index.getValue().stream()
                                        .map(byName::get)
                                        .mapToLong(ColumnDefinition::length)
                                        .sum()
                                <= LONGEST_KEY)
                .findFirst()
                .orElse(Map.entry("", List.of()));
    }
}

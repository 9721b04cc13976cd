package io.copysync.property;

import io.copysync.property.SourceTable.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;

/** Creates a trial's tables, and changes them as a team's migrations and tools would. */
final class RandomSchema {
    /** A kind of schema change. */
    enum Change {
        ADD_COLUMN,
        DROP_COLUMN,
        RENAME_COLUMN,
        WIDEN_COLUMN,
        RENAME_TABLE,
        /** A hidden column is renamed, and a new one takes its name. */
        ROTATE_COLUMN,
        GENERATE_COLUMN,
        RENAME_SCHEMA,
        /** A table is renamed, and an empty one takes its name. */
        ROTATE_TABLE,
        /** An online schema change: a copy is filled, and may then take the table's place. */
        SHADOW_TABLE,
        BACK_UP_TABLE,
        DETACH_PARTITION,
        INHERIT,
        DROP_TABLE
    }

    private static final String COLUMNS = """
            id int NOT NULL, serial_0 int NOT NULL, tenant_0 int, note_0 text, card varchar(20), hashed_0 varchar(20),
            redacted_0 varchar(20), nulled_0 varchar(20), excluded_0 varchar(20)""";

    private final Databases databases;
    private final Rules rules;
    private final RandomRows rows;
    private final Model model;
    private final Random random;

    /** The tables that have appeared since the user last wrote rules for all of them. */
    private final Set<String> newTables = new HashSet<>();

    /** The tables that have been renamed or replaced since then. */
    private final Set<String> moved = new HashSet<>();

    /** The columns that have been named since then. A new column under such a name would have no rule. */
    private final Set<String> newColumns = new HashSet<>();

    private int names;

    RandomSchema(Databases databases, Rules rules, RandomRows rows, Model model, Random random) {
        this.databases = databases;
        this.rules = rules;
        this.rows = rows;
        this.model = model;
        this.random = random;
    }

    void create() throws SQLException {
        String schema = databases.firstSchema();
        String columns = COLUMNS + (rules.has(Feature.NO_KEY) ? "" : ", PRIMARY KEY (id)");
        if (databases.isPostgres()) {
            databases.execute("CREATE SCHEMA " + schema);
        }
        for (String name : rules.has(Feature.MASKS) ? List.of("plain_0", "excluded_0") : List.of("plain_0")) {
            databases.execute("CREATE TABLE %s.%s (%s)".formatted(schema, name, columns));
        }
        databases.execute(databases.either("""
                CREATE TABLE %1$s.parted_0 (%2$s) PARTITION BY RANGE (id);
                CREATE TABLE %1$s.low PARTITION OF %1$s.parted_0 FOR VALUES FROM (0) TO (3);
                CREATE TABLE %1$s.high PARTITION OF %1$s.parted_0 DEFAULT""", """
                CREATE TABLE %1$s.parted_0 (%2$s)
                PARTITION BY RANGE (id) (PARTITION low VALUES LESS THAN (3), PARTITION high VALUES LESS THAN MAXVALUE)""").formatted(schema, columns));
        databases.execute("CREATE INDEX by_serial ON " + schema + ".plain_0 (serial_0)");
        if (databases.isPostgres()) {
            databases.execute("ALTER TABLE app.plain_0 ALTER note_0 SET STORAGE EXTERNAL");
            for (String name :
                    rules.has(Feature.NO_KEY) ? List.of("plain_0", "parted_0", "low", "high") : List.<String>of()) {
                databases.execute("ALTER TABLE app." + name + " REPLICA IDENTITY FULL");
            }
        }
    }

    /** Leaves out the tables that the user does not know of yet. */
    List<SourceTable> known(List<SourceTable> tables) {
        return tables.stream()
                .filter(table -> !newTables.contains(table.name()))
                .toList();
    }

    /** Notes that the user has written rules for all tables. */
    void ruled() {
        newTables.clear();
        moved.clear();
        newColumns.clear();
    }

    /** Returns false if the change does not suit the table that was drawn, or the source refuses it. */
    boolean apply(Change change) throws SQLException {
        List<SourceTable> tables = known(databases.tables());
        SourceTable table = change == Change.DETACH_PARTITION
                ? tables.stream().filter(SourceTable::partitioned).findFirst().orElse(tables.get(0))
                : any(tables);
        try {
            return switch (change) {
                case ADD_COLUMN -> addColumn(table);
                case DROP_COLUMN -> dropColumn(table);
                case RENAME_COLUMN -> renameColumn(table);
                case WIDEN_COLUMN -> widen(table);
                case ROTATE_COLUMN -> rotateColumn(table);
                case GENERATE_COLUMN ->
                    alter(table, "ADD " + fresh("generated") + " text GENERATED ALWAYS AS (upper(card)) STORED");
                case RENAME_SCHEMA ->
                    databases.isPostgres() && run("ALTER SCHEMA " + table.schema() + " RENAME TO " + fresh("app"));
                case RENAME_TABLE -> !moved.contains(table.name()) && renameTable(table);
                case ROTATE_TABLE -> !moved.contains(table.name()) && rotateTable(table);
                case SHADOW_TABLE -> !moved.contains(table.name()) && shadow(table);
                case BACK_UP_TABLE -> backUp(table);
                case DETACH_PARTITION -> table.partitioned() && detach(table);
                case INHERIT -> databases.isPostgres() && !table.partitioned() && inherit(table);
                case DROP_TABLE -> tables.size() > 3 && drop(table, tables);
            };
        } catch (SQLException refused) {
            // Such as a change to an inherited column, or to the input of a generated one.
            return false;
        }
    }

    private boolean addColumn(SourceTable table) throws SQLException {
        boolean withDefault = random.nextBoolean();
        if (withDefault) {
            // The source does not always tell the default, as for a partitioned table.
            model.columnIsRefilled();
        }
        return alter(table, "ADD " + fresh("extra") + " int" + (withDefault ? " DEFAULT 7" : ""));
    }

    private boolean dropColumn(SourceTable table) throws SQLException {
        List<String> columns = table.all(Role.EXTRA, Role.GENERATED, Role.HASHED, Role.NULLED, Role.EXCLUDED);
        return !columns.isEmpty() && alter(table, "DROP COLUMN " + any(columns));
    }

    private boolean renameColumn(SourceTable table) throws SQLException {
        List<String> columns = new ArrayList<>(table.columns());
        columns.removeAll(table.all(Role.ID, Role.CARD));
        String column = any(columns);
        if (rules.has(Feature.ORIGIN)) {
            model.columnIsRefilled();
        }
        return alter(table, "RENAME COLUMN " + column + " TO " + fresh(column));
    }

    private boolean rotateColumn(SourceTable table) throws SQLException {
        String column = any(table.all(Role.HASHED, Role.REDACTED, Role.EXCLUDED));
        model.columnIsRefilled();
        return !newColumns.contains(column)
                && !moved.contains(table.name())
                && run("ALTER TABLE %1$s RENAME COLUMN %2$s TO %3$s; ALTER TABLE %1$s ADD %2$s varchar(20)"
                        .formatted(table.qualified(), column, fresh(column)));
    }

    private boolean widen(SourceTable table) throws SQLException {
        String column = any(table.all(Role.SERIAL, Role.TENANT, Role.HASHED, Role.EXCLUDED));
        String type = column.startsWith("serial") || column.startsWith("tenant") ? "bigint" : "text";
        return alter(table, databases.either("ALTER %s TYPE %s", "MODIFY %s %s").formatted(column, type));
    }

    private boolean renameTable(SourceTable table) throws SQLException {
        String name = fresh(table.name());
        run(rename(table, table.name(), name));
        moved.add(name);
        model.renamed(table.name(), name);
        return true;
    }

    private boolean rotateTable(SourceTable table) throws SQLException {
        String empty = newTable(table);
        run(like(table, empty) + "; " + swap(table, empty));
        return true;
    }

    private boolean shadow(SourceTable table) throws SQLException {
        String shadow = newTable(table);
        List<String> columns = new ArrayList<>(table.columns());
        columns.removeAll(table.all(Role.GENERATED));
        run(like(table, shadow));
        run("INSERT INTO %1$s.%2$s (%3$s) SELECT %3$s FROM %4$s"
                .formatted(table.schema(), shadow, String.join(", ", columns), databases.only(table)));
        return random.nextBoolean() || run(swap(table, shadow));
    }

    /** Gives a table's name to another, and a new name to the table. */
    private String swap(SourceTable table, String other) {
        String old = newTable(table);
        moved.add(table.name());
        model.mayLoseStates(table.name());
        return databases.either(
                rename(table, table.name(), old) + "; " + rename(table, other, table.name()),
                "RENAME TABLE %s TO %s, %s TO %1$s".formatted(table.name(), old, other));
    }

    private boolean backUp(SourceTable table) throws SQLException {
        return run("CREATE TABLE %1$s.%2$s AS SELECT * FROM %3$s; ALTER TABLE %1$s.%2$s ADD PRIMARY KEY (id)"
                .formatted(table.schema(), newTable(table), databases.only(table)));
    }

    private boolean detach(SourceTable table) throws SQLException {
        model.mayLoseStates(table.name());
        return run(databases
                .either("""
                        ALTER TABLE %1$s.%2$s DETACH PARTITION %1$s.low; ALTER TABLE %1$s.low RENAME TO %3$s;
                        CREATE TABLE %1$s.low PARTITION OF %1$s.%2$s FOR VALUES FROM (0) TO (3)""", "ALTER TABLE %1$s.%2$s CONVERT PARTITION low TO TABLE %3$s")
                .formatted(table.schema(), table.name(), newTable(table)));
    }

    private boolean inherit(SourceTable table) throws SQLException {
        SourceTable child = new SourceTable(table.schema(), newTable(table), table.columns(), false);
        return run("CREATE TABLE %s (PRIMARY KEY (id)) INHERITS (%s); %s"
                .formatted(child.qualified(), table.qualified(), rows.insert(child, 0)));
    }

    /** The last table that is synced stays, since a sync needs one. */
    private boolean drop(SourceTable table, List<SourceTable> tables) throws SQLException {
        return tables.stream().filter(other -> !other.isExcluded()).count() > 2
                && run("DROP TABLE " + table.qualified());
    }

    private String like(SourceTable table, String name) {
        return databases
                .either("CREATE TABLE %1$s.%2$s (LIKE %3$s INCLUDING ALL)", "CREATE TABLE %1$s.%2$s LIKE %3$s")
                .formatted(table.schema(), name, table.qualified());
    }

    private static String rename(SourceTable inSchemaOf, String from, String to) {
        return "ALTER TABLE " + inSchemaOf.schema() + "." + from + " RENAME TO " + to;
    }

    private boolean alter(SourceTable table, String clause) throws SQLException {
        return run("ALTER TABLE " + table.qualified() + " " + clause);
    }

    private boolean run(String sql) throws SQLException {
        databases.execute(sql);
        return true;
    }

    private String newTable(SourceTable like) {
        String name = fresh(like.name());
        newTables.add(name);
        return name;
    }

    /** A name that nothing has had, with the same first word. */
    private String fresh(String like) {
        String name = like.split("_", 2)[0] + "_" + ++names;
        newColumns.add(name);
        return name;
    }

    private <T> T any(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}

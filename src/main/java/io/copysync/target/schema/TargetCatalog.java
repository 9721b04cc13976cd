package io.copysync.target.schema;

import io.copysync.event.ForeignKey;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import io.copysync.postgres.ForeignKeys;
import io.copysync.postgres.Inheritance;
import io.copysync.postgres.Sql;
import io.copysync.state.StateSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.dialect.Retyping;
import java.sql.SQLException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Reads the target's catalog for one session, in its open transaction. Only the thread that has the session may call it.
 */
public final class TargetCatalog {
    private static final String WITH_TRIGGERS = """
            WITH RECURSIVE acting (id) AS (
              SELECT tgrelid FROM pg_trigger WHERE tgenabled = 'O' AND NOT tgisinternal
              UNION SELECT ev_class FROM pg_rewrite WHERE ev_enabled = 'O' AND ev_type <> '1' AND ev_class >= 16384
              UNION SELECT inhparent FROM acting JOIN pg_inherits ON inhrelid = id JOIN pg_class p ON p.oid = inhparent AND relkind = 'p')
            SELECT nspname, relname FROM acting JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace ORDER BY 1, 2""";

    private static final String FREEZABLE = """
            relkind = 'r' AND NOT relhastriggers AND NOT relhassubclass AND has_table_privilege(oid, 'TRUNCATE')
            AND NOT EXISTS (SELECT 1 FROM pg_publication_tables
              WHERE tablename = relname AND schemaname = (SELECT nspname FROM pg_namespace WHERE oid = relnamespace))""";

    private static final String ESTIMATES = Inheritance.TREE + """
            SELECT nspname, relname, greatest(reltuples, 0)::bigint, relpages * current_setting('block_size')::bigint
            FROM tree JOIN pg_class c ON c.oid = id JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind = 'r' AND NOT EXISTS (SELECT 1 FROM pg_inherits WHERE inhparent = c.oid)""";

    /** Takes the table twice, and the schema. A new name ends with the OID, and fits in 63 bytes in any encoding. */
    private static final String NAMESAKES = """
            SELECT format('ALTER TABLE %s RENAME TO %I', own.oid::regclass, left(own.relname, 13) || '_' || own.oid)
            FROM pg_class own JOIN pg_class other ON other.relname = own.relname JOIN pg_namespace n ON n.oid = other.relnamespace
            WHERE (own.oid IN (SELECT indexrelid FROM pg_index WHERE indrelid = ?::regclass)
                OR own.relkind = 'S' AND own.oid IN (SELECT objid FROM pg_depend
                  WHERE classid = own.tableoid AND refclassid = classid AND refobjid = ?::regclass))
              AND nspname = ?""";

    /** The size that a table or partition had when it was last analyzed. */
    public record Estimate(TableName table, long rows, long bytes) {}

    /** What the catalog needs of its session. */
    public interface Session extends StateSession {
        Dialect dialect();

        /** Whether ordinary triggers and foreign keys fire for what this session writes. */
        boolean firing();
    }

    /** How things stand with an index that copysync would make for itself. */
    public enum IndexStatus {
        PRESENT,
        /** It is missing, the table is large, and the role may create it. */
        WORTH_BUILDING,
        ABSENT
    }

    /** An index, as the SQL that drops it and the SQL that restores it completely. */
    public record RestorableIndex(String drop, String create) {}

    private final Session session;
    private Map<TableName, TargetTable> prefetched = Map.of();

    public TargetCatalog(Session session) {
        this.session = session;
    }

    /**
     * Reads a table.
     *
     * @throws NeedsAttentionException if something other than a table has that name
     */
    public Optional<TargetTable> table(TableName name) throws SQLException {
        TargetTable known = prefetched.get(name);
        return known != null ? Optional.of(known) : TableQueries.read(session.connection(), session.dialect(), name);
    }

    /** Reads many tables in a few round trips. It leaves out each name that is missing or is not a table's. */
    public Map<TableName, TargetTable> tables(Collection<TableName> names) throws SQLException {
        return TableQueries.readAll(session.connection(), session.dialect(), names);
    }

    /** The names of all tables, views, indexes and other relations, in one query. */
    public Set<TableName> relations() throws SQLException {
        return Set.copyOf(Sql.list(
                session.connection(),
                "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace",
                row -> new TableName(row.getString(1), row.getString(2))));
    }

    /**
     * Reads these tables in a few round trips, and runs an action during which {@link #table} answers from the result.
     * That ends early with {@link #mayHaveChanged}.
     */
    public void withPrefetched(Collection<TableName> names, StateSession.Action action) throws SQLException {
        if (!names.isEmpty()) {
            prefetched = tables(names);
        }
        try {
            action.run();
        } finally {
            mayHaveChanged();
        }
    }

    /** Forgets what was read ahead. The session calls this whenever it runs a statement or waits for others' DDL. */
    public void mayHaveChanged() {
        prefetched = Map.of();
    }

    /** The base type of each of a table's columns, for a plan that follows them. Empty if the table is missing. */
    public Map<String, String> baseTypes(TableName name) {
        return session.call("Cannot read " + name + " in the target", () -> table(name))
                .map(TargetTable::baseTypes)
                .orElse(Map.of());
    }

    /** Looks up the types, functions and extensions that a table needs. */
    public UserTypes types(List<UserType> wanted) throws SQLException {
        return wanted.isEmpty() ? UserTypes.NONE : UserTypes.read(session.connection(), wanted);
    }

    /** For each table that inherits from others, how many ancestors it has, counted along every line. */
    public Map<TableName, Integer> ancestorCounts() throws SQLException {
        return Sql.map(
                session.connection(),
                """
                WITH RECURSIVE line (heir, ancestor) AS (
                  SELECT inhrelid, inhparent FROM pg_inherits
                  UNION ALL SELECT heir, inhparent FROM line JOIN pg_inherits ON inhrelid = ancestor)
                SELECT nspname, relname, count(*) FROM line JOIN pg_class c ON c.oid = heir JOIN pg_namespace n ON n.oid = relnamespace
                WHERE relkind = 'r' GROUP BY 1, 2""",
                row -> Map.entry(new TableName(row.getString(1), row.getString(2)), row.getInt(3)));
    }

    public boolean hasSchema(String schema) throws SQLException {
        return UserTypes.hasSchema(session.connection(), schema);
    }

    /** The statements that rename those of a table's indexes and sequences whose names are taken in the schema that it moves to. */
    public List<String> makingWay(TableName table, String schema) throws SQLException {
        return Sql.strings(session.connection(), NAMESAKES, Sql.quote(table), Sql.quote(table), schema);
    }

    /** What it takes to change the type of a column. */
    public Retyping retyping(TableName table, String column) throws SQLException {
        return session.dialect().retyping(session.connection(), table, column);
    }

    public List<ForeignKey> foreignKeys() throws SQLException {
        return ForeignKeys.read(session.connection());
    }

    /** Reads them for all tables, in one query. */
    public Map<TableName, WriteConstraints> writeConstraints() throws SQLException {
        return WriteConstraints.readAll(session.connection(), session.firing());
    }

    /** The tables that have an ordinary trigger or rule of a user's own, themselves or on a partition. */
    public List<TableName> tablesWithTriggers() throws SQLException {
        return Sql.list(session.connection(), WITH_TRIGGERS, row -> new TableName(row.getString(1), row.getString(2)));
    }

    /** Takes each index's name with the table that it is for, and answers for all in one query. */
    public Map<String, IndexStatus> indexStatus(Map<String, TableName> tableByIndex) throws SQLException {
        return IndexQueries.status(session.connection(), tableByIndex);
    }

    /** The indexes that a PostgreSQL table can do without while it is loaded. */
    public List<RestorableIndex> restorableIndexes(TableName table) throws SQLException {
        return IndexQueries.restorable(session.connection(), table);
    }

    /** Whether COPY FREEZE can load a PostgreSQL table: a plain one that may be truncated without side effects. */
    public boolean canFreeze(TableName table) throws SQLException {
        return holds(table, FREEZABLE);
    }

    /** Whether the role may alter a table. */
    public boolean owns(TableName table) throws SQLException {
        return holds(table, "pg_catalog.pg_has_role(relowner, 'USAGE')");
    }

    /** Whether the role may create an index on a table. */
    public boolean mayIndex(TableName table) throws SQLException {
        return owns(table) && holds(table, "pg_catalog.has_schema_privilege(relnamespace, 'CREATE')");
    }

    /** What the planner believes of a table or, if it has partitions, of each that holds rows. */
    public List<Estimate> estimates(TableName table) throws SQLException {
        return Sql.list(
                session.connection(),
                ESTIMATES,
                row -> new Estimate(new TableName(row.getString(1), row.getString(2)), row.getLong(3), row.getLong(4)),
                Sql.quote(table));
    }

    public long bytes(TableName table) throws SQLException {
        return Long.parseLong(
                Sql.text(session.connection(), "SELECT pg_catalog.pg_relation_size(?::regclass)", Sql.quote(table)));
    }

    /** The session's role, quoted. */
    public String role() throws SQLException {
        return Sql.quote(Sql.text(session.connection(), "SELECT current_user"));
    }

    private boolean holds(TableName table, String condition) throws SQLException {
        return Sql.exists(
                session.connection(),
                "SELECT 1 FROM pg_catalog.pg_class WHERE oid = ?::regclass AND " + condition,
                Sql.quote(table));
    }
}

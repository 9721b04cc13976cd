package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeSql;
import io.copysync.target.dialect.Dialect;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Reads tables from the target's catalog in a few queries, however many they are. The SQL also runs on PostgreSQL 9.4.
 * The caller must have pinned the search path, so that types print with their schemas.
 */
final class TableQueries {
    private static final String RELATIONS = """
            SELECT c.oid, wanted.schema, wanted.name, c.relkind, c.relhasindex, has_table_privilege(c.oid, 'TRUNCATE') AS truncatable,
              ARRAY(SELECT DISTINCT tgenabled::text FROM pg_trigger WHERE tgrelid = c.oid) AS trigger_modes,
              c.relhastriggers AND EXISTS (SELECT 1 FROM pg_constraint WHERE confrelid = c.oid) AS referenced,
              c.relhasrules OR %s AS intercepted, c.relpersistence = 'u' AND c.relkind = 'r' AS unlogged
            FROM (SELECT unnest(?::text[]) AS schema, unnest(?::text[]) AS name) AS wanted
            JOIN pg_namespace n ON n.nspname = wanted.schema::name
            JOIN pg_class c ON c.relnamespace = n.oid AND c.relname = wanted.name::name""";
    private static final String UNLOGGED_PARTITIONS = """
            WITH RECURSIVE tree (root, id) AS (
              SELECT inhparent, inhrelid FROM pg_inherits WHERE inhparent = ANY (?::oid[])
              UNION ALL SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = id)
            SELECT root AS relation, id::regclass::text AS name FROM tree JOIN pg_class c ON c.oid = id
            WHERE c.relpersistence = 'u' AND c.relkind = 'r' ORDER BY 2""";
    private static final String ATTRIBUTES = TypeSql.DOMAINS + """
            SELECT a.attrelid AS relation, a.attname, a.attnum, format_type(a.atttypid, a.atttypmod) AS type,
              format_type(b.oid, coalesce(d.typmod, a.atttypmod)) AS base_type, %s AS binary_type, %s AS collation_name,
              a.attnotnull, a.atthasdef, %s AS generation, %s AS identity, %s AS sender,
              ltrim(b.typname, '_') = 'citext' OR %s AS equates_loosely
            FROM pg_attribute a %s WHERE a.attrelid = ANY (?::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
            ORDER BY a.attnum""";
    private static final String INDEXES = """
            SELECT i.indrelid AS relation,
              (SELECT conname FROM pg_constraint WHERE conrelid = i.indrelid AND contype = 'p' AND i.indisprimary) AS key,
              i.indisunique AND i.indimmediate AS is_unique,
              ARRAY(SELECT a.attname::text FROM generate_subscripts(i.indclass, 1) k, pg_attribute a
                WHERE a.attrelid = i.indrelid AND a.attnum = i.indkey[k] ORDER BY k) AS columns,
              ARRAY(SELECT quote_ident(n.nspname) || '.' || o.oprname
                FROM generate_subscripts(i.indclass, 1) k, pg_opclass c, pg_amop m, pg_operator o, pg_namespace n
                WHERE c.oid = i.indclass[k] AND m.amopfamily = c.opcfamily AND m.amopstrategy = 3 AND o.oprcanmerge
                  AND m.amoplefttype = c.opcintype AND m.amoprighttype = c.opcintype
                  AND o.oid = m.amopopr AND n.oid = o.oprnamespace ORDER BY k) AS equality
            FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am am ON am.oid = x.relam
            WHERE i.indrelid = ANY (?::oid[]) AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
              AND am.amname NOT LIKE '%brin' ORDER BY i.indexrelid""";

    /** A row of {@code pg_class}, which may be a view or an index as well as a table. */
    private record Relation(
            long oid,
            TableName name,
            String kind,
            boolean unlogged,
            TargetTable.Hooks hooks,
            boolean truncatable,
            boolean mayHaveIndexes) {
        boolean isTable() {
            return kind.equals("r") || kind.equals("p");
        }
    }

    private final Connection connection;
    private final Dialect dialect;
    private final int version;

    private TableQueries(Connection connection, Dialect dialect) throws SQLException {
        this.connection = connection;
        this.dialect = dialect;
        this.version = connection.getMetaData().getDatabaseMajorVersion();
    }

    /**
     * Reads one table.
     *
     * @throws NeedsAttentionException if something other than a table has that name
     */
    static Optional<TargetTable> read(Connection connection, Dialect dialect, TableName name) throws SQLException {
        TableQueries queries = new TableQueries(connection, dialect);
        List<Relation> found = queries.relations(List.of(name));
        if (!found.stream().allMatch(Relation::isTable)) {
            throw new NeedsAttentionException(name + " exists in the target, but is not a table."
                    + "\nRename it there, or send the rows elsewhere:  --set table." + name + ".rename=NAME");
        }
        return Optional.ofNullable(queries.tables(found).get(name));
    }

    /** Reads many tables. The result leaves out each name that is missing or is not a table's. */
    static Map<TableName, TargetTable> readAll(Connection connection, Dialect dialect, Collection<TableName> names)
            throws SQLException {
        TableQueries queries = new TableQueries(connection, dialect);
        return queries.tables(
                queries.relations(names).stream().filter(Relation::isTable).toList());
    }

    private List<Relation> relations(Collection<TableName> names) throws SQLException {
        String query = RELATIONS.formatted(version >= 10 ? "c.relrowsecurity" : "false");
        return Sql.list(
                connection,
                names.size() == 1 ? query.replace("unnest(?::text[])", "(?::text[])[1]") : query,
                row -> new Relation(
                        row.getLong("oid"),
                        new TableName(row.getString("schema"), row.getString("name")),
                        row.getString("relkind"),
                        row.getBoolean("unlogged"),
                        new TargetTable.Hooks(
                                Set.copyOf(Sql.texts(row, "trigger_modes")),
                                row.getBoolean("referenced"),
                                row.getBoolean("intercepted")),
                        row.getBoolean("truncatable"),
                        row.getBoolean("relhasindex")),
                names.stream().map(TableName::schema).toArray(String[]::new),
                names.stream().map(TableName::name).toArray(String[]::new));
    }

    private Map<TableName, TargetTable> tables(List<Relation> relations) throws SQLException {
        List<Relation> partitioned = new ArrayList<>();
        for (Relation relation : relations) {
            if (relation.kind.equals("p") || dialect.hasClassicPartitions(connection, relation.name)) {
                partitioned.add(relation);
            }
        }
        String attributesQuery = ATTRIBUTES.formatted(
                TypeSql.BINARY_TYPE,
                TypeSql.COLLATION,
                version >= 12 ? TypeSql.GENERATION : "NULL::text",
                version >= 10 ? "a.attidentity::text" : "''::text",
                dialect.has(Dialect.Trait.UNPINNED_TEXT) && !relations.isEmpty()
                        ? UnpinnedTypes.sender(connection, oids(relations))
                        : "NULL::text",
                version >= 12
                        ? "a.attcollation IN (SELECT oid FROM pg_collation WHERE NOT collisdeterministic)"
                        : "false",
                TypeSql.BASE_JOIN);
        Map<Long, List<TargetTable.Attribute>> attributes =
                byRelation(attributesQuery, relations, TableQueries::attribute);
        Map<Long, List<TargetTable.Index>> indexes = byRelation(
                INDEXES, relations.stream().filter(Relation::mayHaveIndexes).toList(), TableQueries::index);
        Map<Long, List<String>> unlogged = byRelation(UNLOGGED_PARTITIONS, partitioned, row -> row.getString("name"));
        Set<Relation> withPartitions = Set.copyOf(partitioned);

        Map<TableName, TargetTable> tables = new HashMap<>();
        for (Relation relation : relations) {
            Map<String, TargetTable.Attribute> columns = new LinkedHashMap<>();
            attributes.getOrDefault(relation.oid, List.of()).forEach(column -> columns.put(column.name(), column));
            TargetTable.Storage storage = new TargetTable.Storage(
                    withPartitions.contains(relation),
                    dialect.distributionKey(connection, relation.name),
                    relation.unlogged
                            ? List.of(Sql.quote(relation.name))
                            : unlogged.getOrDefault(relation.oid, List.of()),
                    dialect.rowIdentity(connection, relation.name));
            List<TargetTable.Index> usable = indexes.getOrDefault(relation.oid, List.of()).stream()
                    .filter(index -> index.columns().size() == index.equality().size())
                    .toList();
            tables.put(
                    relation.name,
                    new TargetTable(
                            relation.name,
                            relation.oid,
                            storage,
                            columns,
                            usable,
                            relation.hooks,
                            relation.truncatable));
        }
        return tables;
    }

    /** Runs a query that takes the relations' OIDs, and groups its rows by the OID in their first column. */
    private <T> Map<Long, List<T>> byRelation(String query, List<Relation> relations, Sql.RowReader<T> reader)
            throws SQLException {
        Map<Long, List<T>> grouped = new HashMap<>();
        if (!relations.isEmpty()) {
            // The server plans a query over an array anew each time, which costs far more than running it for one
            // table.
            Sql.list(
                    connection,
                    relations.size() == 1 ? query.replace("ANY (?::oid[])", "(?::oid[])[1]") : query,
                    row -> grouped.computeIfAbsent(row.getLong(1), oid -> new ArrayList<>())
                            .add(reader.read(row)),
                    oids(relations));
        }
        return grouped;
    }

    private static String oids(List<Relation> relations) {
        return relations.stream().map(each -> Long.toString(each.oid)).collect(joining(",", "{", "}"));
    }

    private static TargetTable.Attribute attribute(ResultSet row) throws SQLException {
        TargetTable.Filling filling = switch (row.getString("identity")) {
            case "a" -> TargetTable.Filling.ALWAYS_IDENTITY;
            case "d" -> TargetTable.Filling.IDENTITY;
            default -> row.getBoolean("atthasdef") ? TargetTable.Filling.DEFAULT : TargetTable.Filling.NONE;
        };
        return new TargetTable.Attribute(
                row.getString("attname"),
                row.getInt("attnum"),
                new TargetTable.Type(
                        row.getString("type"),
                        row.getString("base_type"),
                        row.getString("binary_type"),
                        row.getString("collation_name"),
                        row.getString("sender"),
                        row.getBoolean("equates_loosely")),
                row.getBoolean("attnotnull"),
                filling,
                row.getString("generation"));
    }

    private static TargetTable.Index index(ResultSet row) throws SQLException {
        return new TargetTable.Index(
                row.getString("key"),
                row.getBoolean("is_unique"),
                Sql.texts(row, "columns"),
                Sql.texts(row, "equality"));
    }
}

package io.copysync.target.schema;

import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeSql;
import io.copysync.target.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads tables from the target's catalog, with SQL that PostgreSQL 9.4 understands too. */
public final class TargetCatalog {
    private static final String TABLE = """
            SELECT c.oid, c.relkind, has_table_privilege(c.oid, 'TRUNCATE') AS truncatable,
              ARRAY(SELECT DISTINCT tgenabled::text FROM pg_trigger WHERE tgrelid = c.oid) AS trigger_modes,
              c.relhastriggers AND EXISTS (SELECT 1 FROM pg_constraint WHERE confrelid = c.oid) AS referenced
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname = ?::name AND c.relname = ?::name""";
    private static final String ATTRIBUTES = TypeSql.DOMAINS + """
            SELECT a.attname, format_type(a.atttypid, a.atttypmod), format_type(b.oid, coalesce(d.typmod, a.atttypmod)),
              %s, a.attnotnull, a.atthasdef, %s, %s
            FROM pg_attribute a %s WHERE a.attrelid = ?::oid AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum""";
    private static final String INDEXES = """
            SELECT (SELECT conname FROM pg_constraint WHERE conrelid = i.indrelid AND contype = 'p' AND i.indisprimary),
              i.indisunique AND i.indimmediate,
              ARRAY(SELECT a.attname::text FROM generate_subscripts(i.indclass, 1) k, pg_attribute a
                WHERE a.attrelid = i.indrelid AND a.attnum = i.indkey[k] ORDER BY k) AS columns,
              ARRAY(SELECT quote_ident(n.nspname) || '.' || o.oprname
                FROM generate_subscripts(i.indclass, 1) k, pg_opclass c, pg_amop m, pg_operator o, pg_namespace n
                WHERE c.oid = i.indclass[k] AND m.amopfamily = c.opcfamily AND m.amopstrategy = 3 AND o.oprcanmerge
                  AND m.amoplefttype = c.opcintype AND m.amoprighttype = c.opcintype
                  AND o.oid = m.amopopr AND n.oid = o.oprnamespace ORDER BY k) AS equality
            FROM pg_index i JOIN pg_class x ON x.oid = i.indexrelid JOIN pg_am am ON am.oid = x.relam
            WHERE i.indrelid = ?::oid AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL
              AND am.amname NOT LIKE '%brin'""";

    private record Head(long oid, String kind, boolean truncatable, List<String> triggerModes, boolean referenced) {}

    private TargetCatalog() {}

    /** The search path must be pinned, so that types print with their schemas. */
    public static Optional<TargetTable> read(Connection connection, Dialect dialect, TableName name)
            throws SQLException {
        List<Head> heads = Sql.list(
                connection,
                TABLE,
                row -> new Head(
                        row.getLong(1),
                        row.getString(2),
                        row.getBoolean(3),
                        Sql.texts(row, "trigger_modes"),
                        row.getBoolean(5)),
                name.schema(),
                name.name());
        if (heads.isEmpty()) {
            return Optional.empty();
        }
        Head head = heads.get(0);
        if (!head.kind.equals("r") && !head.kind.equals("p")) {
            throw new NeedsAttentionException(name + " exists in the target, but is not a table."
                    + "\nRename it there, or send the rows elsewhere:  --set table." + name + ".rename=NAME");
        }
        return Optional.of(new TargetTable(
                name,
                head.kind.equals("p") || dialect.hasClassicPartitions(connection, name),
                dialect.distributionKey(connection, name),
                attributes(connection, head.oid),
                indexes(connection, head.oid),
                Set.copyOf(head.triggerModes),
                head.referenced,
                head.truncatable));
    }

    private static Map<String, TargetTable.Attribute> attributes(Connection connection, long oid) throws SQLException {
        int version = connection.getMetaData().getDatabaseMajorVersion();
        String query = ATTRIBUTES.formatted(
                TypeSql.BINARY_TYPE,
                version >= 12 ? TypeSql.GENERATION : "NULL::text",
                version >= 10 ? "a.attidentity::text" : "''",
                TypeSql.BASE_JOIN);
        Map<String, TargetTable.Attribute> attributes = new LinkedHashMap<>();
        Sql.list(
                        connection,
                        query,
                        row -> new TargetTable.Attribute(
                                row.getString(1),
                                row.getString(2),
                                row.getString(3),
                                row.getString(4),
                                row.getBoolean(5),
                                row.getBoolean(6) || !row.getString(8).isEmpty(),
                                row.getString(7),
                                row.getString(8).equals("a")),
                        oid)
                .forEach(attribute -> attributes.put(attribute.name(), attribute));
        return attributes;
    }

    private static List<TargetTable.Index> indexes(Connection connection, long oid) throws SQLException {
        return Sql.list(
                        connection,
                        INDEXES,
                        row -> new TargetTable.Index(
                                row.getString(1),
                                row.getBoolean(2),
                                Sql.texts(row, "columns"),
                                Sql.texts(row, "equality")),
                        oid)
                .stream()
                .filter(index -> index.columns().size() == index.equality().size())
                .toList();
    }
}

package io.copysync.source.postgres.catalog;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What {@code pg_class} and the catalogs around it say about one table, or about one partition of a table.
 *
 * @param root the table that it belongs to; itself unless it is a partition
 * @param kind {@code pg_class.relkind}
 * @param lastNumber the highest column number that it ever had
 */
record RelationRow(
        long oid,
        long root,
        TableName name,
        String kind,
        int lastNumber,
        Identity identity,
        Storage storage,
        Access access,
        Membership membership) {

    /**
     * ATTACH PARTITION updates every column's row, but not those of the system columns. So a partition whose rows were all
     * written by one command was created as a partition.
     */
    private static final String QUERY = """
            WITH RECURSIVE tree (oid, root, stamp) AS (
              SELECT c.oid, c.oid, '' FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
              WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND c.relpersistence = 'p' AND c.oid >= 16384
                AND n.nspname !~ '^(pg_|information_schema$|copysync$)' AND %s
                AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
                AND EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped)
              UNION ALL
              SELECT i.inhrelid, tree.root, i.xmin::text FROM tree JOIN pg_inherits i ON i.inhparent = tree.oid
              JOIN pg_class c ON c.oid = i.inhrelid AND c.relispartition)
            SELECT c.oid, tree.root, n.nspname, c.relname, c.relkind, c.relnatts, c.relreplident,
              ARRAY(SELECT a.attname::text FROM generate_series(0, k.indnkeyatts - 1) i, pg_attribute a
                WHERE a.attrelid = c.oid AND a.attnum = k.indkey[i] ORDER BY i) AS key,
              coalesce((SELECT oid::text FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'), '') AS primary_key,
              c.relpersistence = 'p' OR c.relkind = 'p' AS logged, c.relfilenode, c.reltoastrelid, tree.stamp,
              c.relispartition AND EXISTS (SELECT 1 FROM pg_attribute a
                WHERE a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped AND a.xmin = s.xmin AND a.cmin = s.cmin) AS born_attached,
              CASE WHEN c.relispartition AND age(s.xmin) BETWEEN 0 AND 1000000000 THEN s.xmin::text::bigint END AS created_by,
              quote_ident(current_user) AS role, (SELECT quote_ident(rolname) FROM pg_roles WHERE oid = c.relowner AND NOT rolsuper) AS owner, pg_has_role(c.relowner, 'USAGE') AS owned,
              has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') AS readable,
              c.relrowsecurity AND row_security_active(c.oid) AS row_security,
              coalesce(p.xmin || '/' || CASE WHEN x.excepted OR (c.relkind = 'p' AND NOT p.pubviaroot) THEN NULL WHEN p.puballtables THEN 'all'
                ELSE coalesce(r.oid::text, %s) END, '') AS membership,
              x.excepted, r.oid IS NOT NULL AS listed, p.puballtables OR r.oid IS NOT NULL OR %2$s IS NOT NULL AS covered,
              CASE WHEN r.oid IS NULL AND NOT p.puballtables AND NOT c.relispartition THEN (SELECT min(xmin::text) FROM pg_depend
                WHERE classid = 'pg_class'::regclass AND objid = c.oid AND refclassid = 'pg_namespace'::regclass) END AS schema_stamp
            FROM tree JOIN pg_class c ON c.oid = tree.oid JOIN pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN LATERAL (SELECT xmin, cmin FROM pg_attribute WHERE attrelid = c.oid AND attnum = -1 LIMIT 1) s ON true
            LEFT JOIN pg_publication p ON p.pubname = ?
            LEFT JOIN pg_publication_rel r ON r.prpubid = p.oid AND r.prrelid = c.oid
            CROSS JOIN LATERAL (SELECT coalesce(to_jsonb(r) ->> 'prexcept' = 'true', false)) AS x (excepted)
            LEFT JOIN pg_index k ON k.indrelid = c.oid AND k.indimmediate AND k.indisvalid
              AND CASE c.relreplident WHEN 'i' THEN k.indisreplident ELSE k.indisprimary END
            ORDER BY n.nspname, c.relname""";

    private static final String IN_PUBLISHED_SCHEMA =
            "(SELECT oid::text FROM pg_publication_namespace WHERE pnpubid = p.oid AND pnnspid = n.oid)";

    /**
     * Its replica identity.
     *
     * @param mode {@code pg_class.relreplident}
     * @param key the columns that identify its rows in the log, or that can do so under FULL identity
     * @param primaryKey the OID of its primary key constraint, or empty
     */
    record Identity(String mode, List<String> key, String primaryKey) {
        boolean isFull() {
            return mode.equals("f");
        }
    }

    /**
     * Where its rows are.
     *
     * @param toast the OID of its TOAST table, or 0
     * @param attachment the transaction that made it a partition
     * @param bornAttached whether it was created as a partition and never attached since
     * @param createdBy the transaction that created a partition; 0 if that was very long ago
     */
    record Storage(
            boolean logged, long fileNode, long toast, String attachment, boolean bornAttached, long createdBy) {}

    /** What the sync's role, whose name is quoted, may do with it. The owner is null if that is a superuser. */
    record Access(String role, @Nullable String owner, boolean owned, boolean readable, boolean rowSecurity) {}

    /**
     * How the publication includes it.
     *
     * @param stamp changes when it enters the publication, or when that is altered; empty while it is not published
     * @param excepted whether the publication names it in order to leave it out, as it can from PostgreSQL 19 on. That
     *     overrides the other components
     * @param listed whether the publication names it, as opposed to its schema or all tables
     * @param covered whether the publication includes it in any way, even if only under its partitions' names
     * @param schemaStamp for a table that is published through its schema, changes when it moves to another
     */
    record Membership(
            String stamp,
            boolean excepted,
            boolean listed,
            boolean covered,
            @Nullable String schemaStamp) {}

    /** Reads all permanent tables that have a column, or the one with this OID, each with its partitions. */
    static List<RelationRow> read(Connection connection, @Nullable Long oid, String publication) throws SQLException {
        String query = QUERY.formatted(
                oid == null ? "true" : "c.oid = " + oid,
                connection.getMetaData().getDatabaseMajorVersion() >= 15 ? IN_PUBLISHED_SCHEMA : "NULL");
        return Sql.list(connection, query, RelationRow::of, publication);
    }

    boolean partitioned() {
        return kind.equals("p");
    }

    boolean foreign() {
        return kind.equals("f");
    }

    CatalogTable.Partition asPartition() {
        return new CatalogTable.Partition(
                oid,
                storage.attachment + "/" + storage.fileNode,
                storage.bornAttached && (partitioned() || storage.fileNode == oid),
                storage.createdBy);
    }

    private static RelationRow of(ResultSet row) throws SQLException {
        return new RelationRow(
                row.getLong("oid"),
                row.getLong("root"),
                new TableName(row.getString("nspname"), row.getString("relname")),
                row.getString("relkind"),
                row.getInt("relnatts"),
                new Identity(row.getString("relreplident"), Sql.texts(row, "key"), row.getString("primary_key")),
                new Storage(
                        row.getBoolean("logged"),
                        row.getLong("relfilenode"),
                        row.getLong("reltoastrelid"),
                        row.getString("stamp"),
                        row.getBoolean("born_attached"),
                        row.getLong("created_by")),
                new Access(
                        row.getString("role"),
                        row.getString("owner"),
                        row.getBoolean("owned"),
                        row.getBoolean("readable"),
                        row.getBoolean("row_security")),
                new Membership(
                        row.getString("membership"),
                        row.getBoolean("excepted"),
                        row.getBoolean("listed"),
                        row.getBoolean("covered"),
                        row.getString("schema_stamp")));
    }
}

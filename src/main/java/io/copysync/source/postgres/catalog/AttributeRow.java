package io.copysync.source.postgres.catalog;

import io.copysync.event.Column;
import io.copysync.postgres.ObjectNames;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeSql;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A column as {@code pg_attribute} has it, before the objects that it needs have been read.
 *
 * @param needs its type and, if it is generated or a generated column reads it, the functions and collations involved
 * @param isInput whether a generated column reads it
 */
record AttributeRow(long table, CatalogTable.Attribute attribute, List<ObjectId> needs, boolean isInput) {
    /**
     * A NOT NULL that is not validated says nothing about older rows. Up to PostgreSQL 14 a generated column's
     * dependencies are recorded for the column, and from 15 on for its default. None is recorded on the text search
     * configuration {@code simple}, or on those that a column of {@code regconfig}, whose OID is 3734, may name.
     */
    private static final String QUERY =
            TypeSql.DOMAINS + """
            , used AS MATERIALIZED (
              SELECT g.adrelid, g.adnum, d.refclassid, d.refobjid, d.refobjsubid
              FROM pg_attrdef g JOIN pg_attribute a ON a.attrelid = g.adrelid AND a.attnum = g.adnum AND a.attgenerated <> '',
              LATERAL (SELECT * FROM pg_depend WHERE classid = g.tableoid AND objid = g.oid
                UNION ALL SELECT * FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = g.adrelid AND objsubid = g.adnum) d
              WHERE g.adrelid = ANY (?::oid[]))
            SELECT a.attrelid, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod) AS type, a.atttypid,
              a.attnotnull AND NOT EXISTS (SELECT 1 FROM pg_constraint
                WHERE conrelid = a.attrelid AND contype = 'n' AND NOT convalidated AND conkey[1] = a.attnum) AS not_null,
              a.xmin::text AS stamp, %s AS binary_type, a.attgenerated, a.attcollation, %s AS collation_name,
              CASE WHEN a.atthasmissing THEN array_to_string(a.attmissingval, '') END AS fill,
              (SELECT coalesce(to_jsonb(p) ->> 'pubgencols', 'n') FROM pg_publication p WHERE pubname = ?) AS published_generated,
              (a.attrelid, a.attnum::int) IN (SELECT adrelid, refobjsubid FROM used
                WHERE refclassid = 'pg_class'::regclass AND refobjid = adrelid AND refobjsubid <> adnum) AS is_input,
              CASE WHEN a.attgenerated <> '' THEN ARRAY(SELECT refclassid::regclass || ':' || refobjid FROM used
                WHERE adrelid = a.attrelid AND adnum = a.attnum
                UNION ALL SELECT 'pg_ts_config:' || c.oid FROM pg_attrdef g, pg_ts_config c WHERE adrelid = a.attrelid AND adnum = a.attnum
                  AND (adbin::text ~ ':vartype 3734 ' OR adbin::text ~ ':consttype 3734 ' AND cfgname = 'simple' AND c.oid < 16384)
                ORDER BY 1) END AS needs,
              (a.attrelid, a.attname) IN (SELECT pg_partition_root(attrelid)::oid, attname FROM pg_attribute
                WHERE attrelid = ANY (?::oid[]) AND atthasmissing) AS filled_in_partitions
            FROM pg_attribute a %s
            WHERE a.attrelid = ANY (?::oid[]) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attrelid, a.attnum""".formatted(TypeSql.BINARY_TYPE, TypeSql.COLLATION, TypeSql.BASE_JOIN);

    /** Reads the columns of these tables in one query. */
    static List<AttributeRow> read(Connection connection, List<PartitionTree> tables, PublicationName publication)
            throws SQLException {
        int version = connection.getMetaData().getDatabaseMajorVersion();
        String roots = ObjectId.array(tables.stream().map(tree -> tree.root().oid()));
        String partitions = ObjectId.array(tables.stream()
                .filter(tree -> tree.root().partitioned())
                .flatMap(tree -> tree.members().stream())
                .map(RelationRow::oid));
        return Sql.list(
                connection, QUERY, row -> of(row, version, publication), roots, publication.name(), partitions, roots);
    }

    /** The column with its expression, if it is generated, and with what its type's dependencies tell. */
    CatalogTable.Attribute complete(@Nullable String generation, Dependencies dependencies) {
        Column column = attribute.column();
        CatalogTable.ValueType type = attribute.type();
        // A generated column may pass its input to a function that needs the real type, such as to_tsvector.
        boolean asText = ObjectNames.areValuesOf(column.type()) && !isInput && generation == null;
        String standIn = asText ? column.type().replaceFirst("\\w+", "text") : dependencies.standIn(type.oid());
        List<UserObject> parts = dependencies.closure(List.of(ObjectId.type(type.oid())));
        List<CatalogTable.Label> labels =
                parts.stream().flatMap(object -> object.labels().stream()).toList();
        return new CatalogTable.Attribute(
                attribute.number(),
                new Column(
                        column.name(),
                        column.type(),
                        column.nullable(),
                        generation,
                        column.fill(),
                        standIn,
                        column.collation()),
                new CatalogTable.ValueType(
                        type.oid(), type.binary(), labels, parts.stream().anyMatch(UserObject::reshaped)),
                attribute.computed(),
                attribute.stamp(),
                attribute.filledInPartitions());
    }

    private static AttributeRow of(ResultSet row, int version, PublicationName publication) throws SQLException {
        long type = row.getLong("atttypid");
        boolean isInput = row.getBoolean("is_input");
        List<ObjectId> needs = new ArrayList<>(List.of(ObjectId.type(type)));
        needs.addAll(ObjectId.list(row, "needs"));
        if (isInput) {
            needs.add(new ObjectId("pg_collation", row.getLong("attcollation")));
        }
        // From 17 on an interval can be infinite, in a binary form that older targets take for a finite one.
        String binary = row.getString("binary_type");
        boolean portable = version < 17 || !binary.endsWith("interval");
        Column column = new Column(
                        row.getString("attname"),
                        row.getString("type"),
                        !row.getBoolean("not_null"),
                        null,
                        row.getString("fill"))
                .withCollation(row.getString("collation_name"));
        return new AttributeRow(
                row.getLong("attrelid"),
                new CatalogTable.Attribute(
                        row.getInt("attnum"),
                        column,
                        new CatalogTable.ValueType(type, portable ? binary : "", List.of(), false),
                        computed(row, version, publication),
                        row.getString("stamp"),
                        row.getBoolean("filled_in_partitions")),
                needs,
                isInput);
    }

    private static CatalogTable.Computed computed(ResultSet row, int version, PublicationName publication)
            throws SQLException {
        String published = row.getString("published_generated");
        // The sync's own publication may not exist yet. It will publish stored columns where the server can.
        boolean logged = published == null ? publication.own() && version >= 18 : published.equals("s");
        return switch (row.getString("attgenerated")) {
            case "s" -> logged ? CatalogTable.Computed.STORED_AND_LOGGED : CatalogTable.Computed.STORED;
            case "v" -> CatalogTable.Computed.VIRTUAL;
            default -> CatalogTable.Computed.NO;
        };
    }
}

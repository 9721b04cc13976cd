package io.copysync.source.postgres.catalog;

import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Sql;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;

/** An object of the source, by the name of its catalog and its OID. */
record ObjectId(String catalog, long oid) {
    static final String TYPES = "pg_type";

    /** Lower OIDs belong to what initdb creates. */
    private static final long FIRST_USER_OID = 16_384;

    static ObjectId type(long oid) {
        return new ObjectId(TYPES, oid);
    }

    /** Reads an array whose elements look like {@code pg_type:16390}. */
    static List<ObjectId> list(ResultSet row, String column) throws SQLException {
        return Sql.texts(row, column).stream()
                .map(text -> text.split(":", 2))
                .map(parts -> new ObjectId(parts[0], Long.parseLong(parts[1])))
                .toList();
    }

    /** The text of an {@code oid[]} parameter. */
    static String array(Stream<Long> oids) {
        return oids.map(String::valueOf).collect(joining(",", "{", "}"));
    }

    /** Whether every server has the same. Built-in text search objects can be altered. */
    boolean isFixed() {
        return oid < FIRST_USER_OID && !catalog.startsWith("pg_ts_");
    }
}

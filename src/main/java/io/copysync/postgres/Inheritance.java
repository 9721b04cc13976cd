package io.copysync.postgres;

/** The start of catalog queries about a table together with its partitions and heirs. */
public final class Inheritance {
    /** A WITH clause whose {@code tree} has the {@code id} of the table and of each below it. It takes a quoted name or an OID. */
    public static final String TREE = """
            WITH RECURSIVE tree (id) AS (SELECT ?::regclass::oid UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = id)
            """;

    private Inheritance() {}
}

package io.copysync.verify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One side's rows of a table, in a snapshot. A row's digest is taken from its text as a record, in which NULL and the
 * empty string differ, and no value can run into its neighbour.
 *
 * @param label names the table and its server in a message
 * @param relation the table as a FROM clause names it
 * @param key empty where whole rows identify themselves
 * @param comparable for each column, the expression whose text is compared
 */
record RowDigests(
        Connection connection,
        String label,
        String relation,
        List<String> columns,
        List<String> key,
        Map<String, String> comparable) {
    private static final int FETCHED_TOGETHER = 10_000;

    /** A statement failed on this side. */
    static final class Failure extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Failure(String label, SQLException cause) {
            super(label, cause);
        }

        SQLException reason() {
            return (SQLException) requireNonNull(getCause());
        }
    }

    record Checksum(long rows, String sum) {}

    /**
     * One row.
     *
     * @param identity the digest of its key, which sorts alike everywhere
     * @param key the start of its key's text
     */
    record Entry(String identity, long digest, String key) {}

    /** Ranges over the values that this integer column has here. */
    ChecksumRanges rangesOf(String name) {
        String column = Sql.quote(name);
        return list(
                        "SELECT pg_catalog.min(%s), pg_catalog.max(%1$s) FROM %s".formatted(column, relation),
                        row -> new ChecksumRanges.OfKey(column, row.getLong(1), row.getLong(2)))
                .get(0);
    }

    Map<Long, Checksum> checksums(ChecksumRanges ranges) {
        // OFFSET keeps a digest that is used twice from being computed twice.
        String query =
                "SELECT %s, count(*), sum(digest)::text FROM (SELECT %s AS lead, %s AS digest FROM %s%s) AS r GROUP BY 1"
                        .formatted(
                                ranges.number(),
                                ranges.lead(),
                                digest(),
                                relation,
                                ranges instanceof ChecksumRanges.OfDigest ? " OFFSET 0" : "");
        return list(query, row -> Map.entry(row.getLong(1), new Checksum(row.getLong(2), row.getString(3)))).stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    /** The checksum of each table's first rows, from one statement. All must have the same connection. */
    static List<Checksum> totals(List<RowDigests> tables, int mostRows) throws SQLException {
        String query = IntStream.range(0, tables.size())
                .mapToObj(i -> "SELECT %s, count(*), sum(digest)::text FROM (SELECT %s AS digest FROM %s LIMIT %s) AS r"
                        .formatted(i, tables.get(i).digest(), tables.get(i).relation, mostRows))
                .collect(joining(" UNION ALL ", "", " ORDER BY 1"));
        return Sql.list(
                tables.get(0).connection,
                query,
                row -> new Checksum(row.getLong(2), Objects.toString(row.getString(3), "")));
    }

    /** The rows of these ranges, by identity and then digest. Only a few of them are in memory at a time. */
    Supplier<@Nullable Entry> entries(ChecksumRanges ranges, Set<Long> numbers) {
        String cursor = "copysync_" + UUID.randomUUID().toString().replace("-", "");
        List<String> identity = key.isEmpty() ? columns : key;
        try {
            Sql.execute(connection, """
                    DECLARE %s NO SCROLL CURSOR FOR
                    SELECT md5(key) COLLATE "C", digest, left(shown, 120)
                    FROM (SELECT %s AS lead, %s AS digest, %s AS key, ROW(%s)::text AS shown FROM %s WHERE %s) AS r
                    WHERE %s IN (SELECT pg_catalog.unnest('%s'::bigint[])) ORDER BY 1, 2""".formatted(
                            cursor,
                            ranges.lead(),
                            digest(),
                            text(identity),
                            Sql.quote(identity),
                            relation,
                            ranges.around(numbers),
                            ranges.number(),
                            numbers.stream().map(String::valueOf).collect(joining(",", "{", "}"))));
        } catch (SQLException e) {
            throw new Failure(label, e);
        }
        Deque<Entry> fetched = new ArrayDeque<>();
        return () -> {
            if (fetched.isEmpty()) {
                fetched.addAll(list(
                        "FETCH " + FETCHED_TOGETHER + " FROM " + cursor,
                        row -> new Entry(row.getString(1), row.getLong(2), row.getString(3))));
            }
            return fetched.poll();
        };
    }

    private String digest() {
        return "('x' || md5(" + text(columns) + "))::bit(64)::bigint";
    }

    private String text(List<String> names) {
        return names.stream().map(comparable::get).collect(joining(", ", "ROW(", ")::text"));
    }

    private <T> List<T> list(String query, Sql.RowReader<T> reader) {
        try {
            return Sql.list(connection, query, reader);
        } catch (SQLException e) {
            throw new Failure(label, e);
        }
    }
}

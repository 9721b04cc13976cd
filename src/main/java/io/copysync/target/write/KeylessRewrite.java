package io.copysync.target.write;

import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Sql;
import io.copysync.postgres.StatementQueue.Queued;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Deletes some of several equal rows from a table that has no system column to tell them apart. It deletes them all, and
 * inserts again those that stay.
 */
final class KeylessRewrite {
    private KeylessRewrite() {}

    /**
     * Queues the statements.
     *
     * @param join how the table {@code t} is joined to the stage, whose equal rows are counted as {@code d.copies}
     * @param among holds for the rows of the table that count
     * @param condition holds for the rows to delete. The table's equal rows are numbered as {@code d.n}
     * @return a statement whose row count is the number of rows that the table has lost
     */
    static Queued delete(TargetSession session, TableSql to, String stage, String join, String among, String condition)
            throws SQLException {
        List<String> names = new ArrayList<>();
        to.written().forEach(field -> names.add(field.name()));
        to.ownColumns().forEach(own -> names.add(own.name()));
        String values = IntStream.range(0, names.size()).mapToObj(i -> "v" + i).collect(joining(", "));
        String read = IntStream.range(0, names.size())
                .mapToObj(i -> "t." + Sql.quote(names.get(i)) + " AS v" + i)
                .collect(joining(", "));
        String equal = session.stages().empty("equal", to.equalRowColumns(), List.of("image"), 0);

        session.transaction().joinByIndex(false);
        String collect = """
                INSERT INTO %1$s SELECT %2$s, image, gone FROM (
                  SELECT d.*, %3$s AS gone, max((%3$s)::int) OVER (PARTITION BY image) AS touched FROM (
                    SELECT %4$s, %5$s AS image, s.copies, row_number() OVER (PARTITION BY %5$s) AS n
                    FROM %6$s %7$s (SELECT %8$s AS image, count(*) AS copies FROM %9$s AS s GROUP BY 1) AS s
                    ON s.image = %5$s WHERE %10$s) AS d) AS d
                WHERE touched = 1""";
        session.transaction()
                .send(collect.formatted(
                        equal,
                        values,
                        condition,
                        read,
                        to.rowImage(),
                        to.aliased(),
                        join,
                        to.stageImage(),
                        stage,
                        among));
        // With IN, Greenplum 7 may move a replicated table's rows between segments, and then fails to delete them.
        session.transaction()
                .send("DELETE FROM %s USING (SELECT DISTINCT image FROM %s) AS d WHERE %s = d.image"
                        .formatted(to.aliased(), equal, to.rowImage()));
        session.transaction()
                .send(to.insertInto(to.ownColumns()) + "SELECT " + values + " FROM " + equal + " WHERE NOT gone");
        return session.transaction().send("DELETE FROM " + equal + " WHERE gone");
    }
}

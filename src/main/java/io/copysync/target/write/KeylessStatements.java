package io.copysync.target.write;

import static java.util.stream.Collectors.joining;

import io.copysync.postgres.StatementQueue.Queued;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.List;

/** Statements for a table without a key, where equal rows count. Rows match by their text, which every type has. */
public final class KeylessStatements {
    private final TargetSession session;
    private final TableSql to;

    public KeylessStatements(TargetSession session, TableSql to) {
        this.session = session;
        this.to = to;
    }

    /** Queues the deletion of one equal row for each of the given rows. */
    Queued remove(RowSender.Sent rows) throws SQLException {
        if (to.found().storage().rowIdentity().isEmpty()) {
            return KeylessRewrite.delete(session, to, rows.relation(), "JOIN", "true", "d.n <= d.copies");
        }
        if (!to.hasRowHashIndex()) {
            return rows.join(scanningDelete(rows.relation(), "JOIN", "true", "d.n <= d.copies"), false);
        }
        String sql = """
                DELETE FROM %1$s USING (
                  SELECT found.*
                  FROM (SELECT %2$s AS image, min(%3$s) AS hash, count(*) AS copies FROM %4$s AS s GROUP BY 1) AS s,
                    LATERAL (SELECT %5$s FROM %1$s WHERE %6$s = s.hash AND %7$s = s.image LIMIT s.copies) AS found
                  OFFSET 0) AS d
                WHERE %8$s""";
        return rows.join(
                sql.formatted(
                        to.aliased(),
                        to.stageImage(),
                        KeylessIndexes.rowHash(to, field -> "s.c" + field.index()),
                        rows.relation(),
                        identity(),
                        KeylessIndexes.rowHash(to, TableSql::column),
                        to.rowImage(),
                        sameIdentity()),
                true);
    }

    /** Deletes one equal row for each row of a stage. */
    public void removeStaged(String stage) throws SQLException {
        long unused = remove(new RowSender(session).staged(stage, to)).rows();
    }

    /** Deletes what the table has more of than the stage, among the rows that meet a condition. */
    public long removeSurplus(String stage, String among) throws SQLException {
        String surplus = "d.n > coalesce(d.copies, 0)";
        return to.found().storage().rowIdentity().isEmpty()
                ? KeylessRewrite.delete(session, to, stage, "LEFT JOIN", among, surplus)
                        .rows()
                : session.transaction().join(scanningDelete(stage, "LEFT JOIN", among, surplus), false);
    }

    /** Inserts what the stage has more of than the table. */
    public void addLacking(String stage) throws SQLException {
        session.transaction()
                .join(
                        to.insertInto(List.of())
                                + """
                        SELECT %s
                        FROM (SELECT s.*, %s AS image, row_number() OVER (PARTITION BY %2$s) AS n FROM %s AS s) AS s
                        LEFT JOIN (SELECT %s AS image, count(*) AS copies FROM %s GROUP BY 1) AS h ON h.image = s.image
                        WHERE s.n > coalesce(h.copies, 0)""".formatted(to.stageValues(), to.stageImage(), stage, to.rowImage(), to.aliased()),
                        false);
    }

    /** Numbers the table's equal rows as {@code n}, and deletes those for which the condition holds. */
    private String scanningDelete(String stage, String join, String among, String condition) {
        String sql = """
                DELETE FROM %1$s USING (
                  SELECT %2$s, s.copies, row_number() OVER (PARTITION BY %3$s) AS n
                  FROM %1$s %4$s (SELECT %5$s AS image, count(*) AS copies FROM %6$s AS s GROUP BY 1) AS s
                    ON s.image = %3$s WHERE %9$s) AS d
                WHERE %7$s AND %8$s""";
        return sql.formatted(
                to.aliased(),
                identity(),
                to.rowImage(),
                join,
                to.stageImage(),
                stage,
                condition,
                sameIdentity(),
                among);
    }

    /** Selects the system columns that tell equal rows apart. */
    private String identity() {
        return to.found().storage().rowIdentity().stream()
                .map(name -> "t." + name + " AS its_" + name)
                .collect(joining(", "));
    }

    private String sameIdentity() {
        return to.found().storage().rowIdentity().stream()
                .map(name -> "t." + name + " = d.its_" + name)
                .collect(joining(" AND "));
    }
}

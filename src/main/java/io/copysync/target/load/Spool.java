package io.copysync.target.load;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Row;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import io.copysync.target.Stages;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.Field;
import io.copysync.target.write.KeylessStatements;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * A temp table that holds a table's source rows across commits, for an engine that wants short transactions. It finds
 * the differences once, and then hands them out in pieces, each in a stage and in a transaction of its own. Every method
 * commits. If the server limits temporary files, it looks for differences in one slice of the rows at a time.
 */
final class Spool implements StagedRows {
    private static final int MOST_SLICES = 1024;

    /** A query for the differences among the rows whose text, given as an expression, meets a condition. */
    private interface Differences {
        String among(UnaryOperator<String> inSlice);
    }

    private enum Kind {
        SOURCE(0),
        /** Rows of the table that are to go, or only their keys. */
        STALE(1),
        /** Rows that a table without a key is to gain. */
        LACKING(2);

        final int code;

        Kind(int code) {
            this.code = code;
        }
    }

    private final TargetSession session;
    private final TableSql table;
    private final StateSession.Action commit;
    private final int pieceRows;
    private final String name = Stages.newName();
    private long sourceRows;
    private int slices = 1;

    Spool(TargetSession session, TableSql table, StateSession.Action commit) throws SQLException {
        this.session = session;
        this.table = table;
        this.commit = commit;
        this.pieceRows = session.dialect().rowsPerLoadCommit();
        table.prepareStage(session, "");
        session.schema()
                .alter("CREATE TEMP TABLE %s (%s, kind integer, piece integer)".formatted(name, table.stageColumns()));
        // Building it later would sort all rows in temporary files.
        session.schema().alter("CREATE INDEX ON " + name + " (piece)");
    }

    @Override
    public long fill(SnapshotLoader.Load load, List<Field> fields) throws SQLException {
        class Filler implements AutoCloseable {
            String stage = table.emptyStage(session, "", 0);
            CopyStream copy = table.copyToStage(session, stage, fields);

            Filler() throws SQLException {}

            void write(Row row) throws SQLException {
                copy.write(row);
                if (++sourceRows % pieceRows == 0) {
                    endPiece();
                    stage = table.emptyStage(session, "", 0);
                    copy = table.copyToStage(session, stage, fields);
                }
            }

            void endPiece() throws SQLException {
                copy.finish();
                session.execute("INSERT INTO %s SELECT *, %d, %d FROM %s"
                        .formatted(name, Kind.SOURCE.code, (sourceRows - 1) / pieceRows, stage));
                session.commit();
            }

            @Override
            public void close() throws SQLException {
                copy.close();
            }
        }
        try (Filler filler = new Filler()) {
            SnapshotLoader.read(load, filler::write);
            filler.endPiece();
        }
        return sourceRows;
    }

    @Override
    public void forEachStage(Writer stage) throws SQLException {
        handOut(Kind.SOURCE, sourceRows, stage);
    }

    @Override
    public void forStaleKeys(String current, Writer condition) throws SQLException {
        String ownKey = table.image(table.key(), field -> "t." + Sql.quote(field.name()));
        String stagedKey = table.image(table.key(), field -> "s.c" + field.index());
        Differences stale =
                inSlice -> "SELECT %s FROM %s WHERE %s AND %s AND NOT EXISTS (SELECT 1 FROM %s WHERE %s AND %s)"
                        .formatted(
                                asStaged(table.key()),
                                table.aliased(),
                                current,
                                inSlice.apply(ownKey),
                                source(),
                                table.keyEquals("s.c"),
                                inSlice.apply(stagedKey));
        handOut(Kind.STALE, add(Kind.STALE, table.key(), stale), stage -> condition.write(table.hasKeyIn(stage)));
    }

    @Override
    public void removeSurplus(String current) throws SQLException {
        String rows = "SELECT %s, %s AS image FROM %s WHERE %s"
                .formatted(asStaged(table.written()), table.rowImage(), table.aliased(), current);
        handOut(Kind.STALE, add(Kind.STALE, table.written(), beyond(rows, table.stageImage(), source())), stage -> {
            // A merge join would sort the whole table, in temporary files.
            session.execute("SET LOCAL enable_mergejoin = off");
            new KeylessStatements(session, table).removeStaged(stage);
        });
    }

    @Override
    public void addLacking() throws SQLException {
        String rows = "SELECT s.*, %s AS image FROM %s".formatted(table.stageImage(), source());
        handOut(
                Kind.LACKING,
                add(Kind.LACKING, table.written(), beyond(rows, table.rowImage(), table.aliased())),
                stage -> session.execute(table.insertAll(stage)));
    }

    /** Discards what a failure has left open, and frees the server's disk. */
    @Override
    public void close() {
        session.rollback();
        Connections.discard(() -> session.schema().alter("DROP TABLE IF EXISTS " + name));
        session.rollback();
    }

    /** Selects those of the rows for which another relation has no equal one left. */
    private static Differences beyond(String rows, String otherImage, String other) {
        return inSlice -> """
                SELECT r.* FROM (SELECT r.*, row_number() OVER (PARTITION BY image) AS n FROM (%s) AS r WHERE %s) AS r
                LEFT JOIN (SELECT %s AS image, count(*) AS copies FROM %s WHERE %s GROUP BY 1) AS o ON o.image = r.image
                WHERE r.n > coalesce(o.copies, 0)""".formatted(rows, inSlice.apply("image"), otherImage, other, inSlice.apply(otherImage));
    }

    private String source() {
        return "(SELECT * FROM %s WHERE kind = %d) AS s".formatted(name, Kind.SOURCE.code);
    }

    /** Replaces the rows of a kind by a query's, and returns how many there are. */
    private long add(Kind kind, List<Field> fields, Differences query) throws SQLException {
        while (true) {
            try {
                return addBySlices(kind, fields, query);
            } catch (SQLException e) {
                if (!SqlErrors.exceedsTempFileLimit(e) || slices >= MOST_SLICES) {
                    throw e;
                }
                session.rollback();
                slices *= 4;
            }
        }
    }

    private long addBySlices(Kind kind, List<Field> fields, Differences query) throws SQLException {
        session.execute("DELETE FROM %s WHERE kind = %d".formatted(name, kind.code));
        long rows = 0;
        for (int slice = 0; slice < slices; slice++) {
            // A hash join picks its batches by the same function, so the text is changed first.
            String condition =
                    slices == 1 ? "true" : "pg_catalog.hashtext(%s || '.') & " + (slices - 1) + " = " + slice;
            rows += session.execute(
                    "INSERT INTO %s (%s, kind, piece) SELECT %2$s, %3$d, (row_number() OVER () - 1 + %4$d) / %5$d FROM (%6$s) AS found"
                            .formatted(
                                    name,
                                    columns(fields),
                                    kind.code,
                                    rows,
                                    pieceRows,
                                    query.among(condition::formatted)));
            session.commit();
        }
        return rows;
    }

    private void handOut(Kind kind, long rows, Writer writer) throws SQLException {
        long pieces = (rows + pieceRows - 1) / pieceRows;
        for (long number = 0; number < pieces; number++) {
            String piece = "SELECT %s FROM %s WHERE kind = %d AND piece = %d"
                    .formatted(columns(table.staged()), name, kind.code, number);
            session.schema().redoing(() -> {
                String stage = table.emptyStage(session, "", 0);
                session.execute("INSERT INTO %s (%s) %s".formatted(stage, columns(table.staged()), piece));
                session.transaction().joinByIndex(table.indexed());
                writer.write(stage);
                commit.run();
                return true;
            });
        }
    }

    private static String columns(List<Field> fields) {
        return fields.stream().map(field -> "c" + field.index()).collect(joining(", "));
    }

    private static String asStaged(List<Field> fields) {
        return fields.stream()
                .map(field -> "t." + Sql.quote(field.name()) + " AS c" + field.index())
                .collect(joining(", "));
    }
}

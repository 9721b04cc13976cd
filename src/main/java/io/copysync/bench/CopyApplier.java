package io.copysync.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.copysync.bench.ScriptStep.Kind;
import io.copysync.event.Row;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.encode.CopyStream;
import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.postgresql.copy.PGCopyOutputStream;

/** Writes through COPY alone: inserts go straight in, and anything else through a stage that the server merges. */
final class CopyApplier implements Applier {
    private static final String STAGE = "pg_temp.bench_stage";

    /** A staged row without a note is a delete. */
    private static final String MERGE = """
            DELETE FROM %1$s t USING %2$s s WHERE t.id = s.id;
            INSERT INTO %1$s SELECT * FROM (SELECT DISTINCT ON (id) * FROM %2$s ORDER BY id, version DESC) latest
            WHERE note IS NOT NULL""";

    private final Scratch scratch;
    private final Connection connection;
    private final String copyOptions;
    private final boolean binary;

    CopyApplier(Scratch scratch, Connection connection, Dialect dialect, boolean binary) throws SQLException {
        this.scratch = scratch;
        this.connection = connection;
        this.copyOptions = dialect.copyOptions();
        this.binary = binary;
        String columns = Scratch.FIELDS.stream()
                .map(field -> field.name() + " " + field.type())
                .collect(joining(", "));
        Sql.execute(
                connection,
                "CREATE TEMP TABLE bench_stage (" + columns + ")" + dialect.heapStorage() + " ON COMMIT DELETE ROWS"
                        + dialect.distribution(List.of("id")));
        connection.commit();
    }

    @Override
    public void apply(List<ScriptStep> transaction) throws SQLException {
        boolean staged = transaction.stream().anyMatch(step -> step.kind() != Kind.INSERT);
        String table = staged ? STAGE : scratch.quoted();
        if (binary) {
            copyBinary(table, transaction);
        } else {
            copyCsv(table, transaction);
        }
        if (staged) {
            Sql.execute(connection, MERGE.formatted(scratch.quoted(), STAGE));
        }
        connection.commit();
    }

    private void copyBinary(String table, List<ScriptStep> steps) throws SQLException {
        try (CopyStream copy = new CopyStream(connection, table, Scratch.COLUMNS, Scratch.FIELDS, copyOptions)) {
            for (ScriptStep step : steps) {
                copy.write(Row.of(values(step)));
            }
            copy.finish();
        }
    }

    /** No value of a script holds a comma, a quote or a line break, so none needs quoting. */
    private void copyCsv(String table, List<ScriptStep> steps) throws SQLException {
        String statement = "COPY " + table + " FROM STDIN WITH (FORMAT csv" + copyOptions + ")";
        try (Writer out = new BufferedWriter(new OutputStreamWriter(
                new PGCopyOutputStream(PgDriver.copyApi(connection).copyIn(statement)), UTF_8))) {
            for (ScriptStep step : steps) {
                @Nullable Object[] values = values(step);
                for (int i = 0; i < values.length; i++) {
                    out.write(Objects.toString(values[i], ""));
                    out.write(i + 1 < values.length ? ',' : '\n');
                }
            }
        } catch (IOException e) {
            throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e);
        }
    }

    private @Nullable Object[] values(ScriptStep step) {
        return step.kind() == Kind.DELETE
                ? new Object[] {(long) step.id(), step.version(), null, null, null}
                : scratch.values(step.id(), step.version());
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}

package io.copysync.target.apply;

import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.TableName;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import org.postgresql.util.ServerErrorMessage;

/** Advises on a value that is too long for an index. Other databases allow longer keys than PostgreSQL does. */
final class OversizedIndexEntry {
    /** The server's source files that raise the error. Unlike its message, they do not depend on the language. */
    private static final Set<String> RAISED_IN = Set.of("nbtutils.c", "nbtinsert.c", "indextuple.c");

    /** A B-tree entry holds about 2,700 bytes, so a key of fewer characters than this always fits. */
    private static final int SHORT_KEY = 600;

    private OversizedIndexEntry() {}

    /** The way out, if that is why the change was rejected. */
    static Optional<String> fix(SQLException cause, Change change, TableSql table) {
        ServerErrorMessage server = PgDriver.serverError(cause).orElse(null);
        if (server == null
                || !SqlErrors.state(cause).equals("54000")
                || !RAISED_IN.contains(String.valueOf(server.getFile()))) {
            return Optional.empty();
        }
        TableName name = table.table().name();
        // The server names a partition's index, which cannot be dropped alone, and no index for values over 8 kB.
        String index = table.found().partitioned() ? null : server.getConstraint();
        if (index == null && keyLength(change) > SHORT_KEY) {
            index = table.found()
                    .primaryKey()
                    .map(TargetTable.Index::constraint)
                    .orElse(null);
        }
        String problem = "A value is too long for an index of " + name + ". The sync can do without that index, ";
        if (index == null) {
            return Optional.of(problem + "so drop it in the target and start again.");
        }
        return Optional.of(problem + "though updates and deletes are slower without one on the key."
                + "\nRun on the target:  ALTER TABLE " + Sql.quote(name) + " DROP CONSTRAINT IF EXISTS "
                + Sql.quote(index) + "; DROP INDEX IF EXISTS " + Sql.quote(new TableName(name.schema(), index)) + ";");
    }

    private static long keyLength(Change change) {
        Row row = change instanceof Change.Insert insert
                ? insert.row()
                : change instanceof Change.Update update ? update.after() : null;
        return row == null
                ? 0
                : IntStream.of(change.table().keyIndexes())
                        .mapToObj(row::get)
                        .mapToLong(value -> value instanceof byte[] bytes
                                ? bytes.length
                                : String.valueOf(value).length())
                        .sum();
    }
}

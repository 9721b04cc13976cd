package io.copysync.target.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.slf4j.event.Level;

/** Gives a table its key after its first load. */
public final class KeyBuild {
    private static final int NAME_BYTES = 63;

    private KeyBuild() {}

    /** Takes whether the table has rows of its past, which no copy replaces. */
    public static void run(TargetSession session, Table table, TableName source, boolean hasPast) throws SQLException {
        try {
            List<String> statements = prepare(session, table, source);
            session.schema()
                    .changeExclusively(table.name(), () -> session.schema().run(statements, Level.DEBUG));
        } catch (SQLException e) {
            if (!Set.of("23505", "23502").contains(SqlErrors.state(e))) {
                throw e;
            }
            if (hasPast) {
                throw new NeedsAttentionException(
                        ("The key of %s has changed, and the old versions or kept deletes in the target do not fit it: %s"
                                        + "\nTo start a new table, move this one aside.\nRun on the target:  ALTER TABLE %s RENAME TO %s;")
                                .formatted(
                                        source,
                                        SqlErrors.describe(e),
                                        Sql.quote(table.name()),
                                        Sql.quote("old" + Instant.now().getEpochSecond() + "_"
                                                + table.name().name())));
            }
            // Loading in pieces would merge the rows that share a key, so no policy may set them aside.
            throw new NeedsAttentionException(
                    "The key %s does not tell the rows of %s apart: %s\nChoose columns that are unique and never NULL with table.%2$s.key."
                            .formatted(table.key(), source, SqlErrors.describe(e)));
        }
    }

    /** Builds the key's index where that can be done while the table is read, and returns what is left to do. */
    private static List<String> prepare(TargetSession session, Table table, TableName source) throws SQLException {
        TableName name = table.name();
        String longest = name.name() + "_" + String.join("_", table.key()) + "_pkey";
        if (longest.getBytes(UTF_8).length > NAME_BYTES) {
            // The server shortens such a name, and two builds at the same time could then choose the same one.
            session.lockSchema();
        }
        List<String> statements = session.dialect().addKey(session.connection(), table, source);
        String add = "ALTER TABLE " + Sql.quote(name) + " ADD PRIMARY KEY ";
        String columns = "(" + Sql.quote(table.key()) + ")";
        TableName index = new TableName(name.schema(), name.name() + "_pkey");
        if (!session.dialect().has(Dialect.Trait.INDEXES_AFTER_LOAD)
                || !statements.equals(List.of(add + columns))
                || index.name().getBytes(UTF_8).length > NAME_BYTES
                || session.table(name).orElseThrow().partitioned()
                || Sql.exists(session.connection(), "SELECT 1 WHERE to_regclass(?) IS NOT NULL", Sql.quote(index))) {
            return statements;
        }
        String indexName = Sql.quote(index.name());
        session.schema()
                .run(
                        List.of("CREATE UNIQUE INDEX " + indexName + " ON " + Sql.quote(name) + " " + columns),
                        Level.DEBUG);
        return List.of(add + "USING INDEX " + indexName);
    }
}

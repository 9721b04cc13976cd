package io.copysync.target.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.KeptValues;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.List;
import java.util.Set;
import org.slf4j.event.Level;

/** Gives a table its key after its first load. */
public final class KeyBuild {
    private static final int NAME_BYTES = 63;

    private KeyBuild() {}

    /** Takes whether the table has rows of its past, which no copy replaces. */
    public static void run(TargetSession session, Table table, TableName source, boolean hasPast) throws SQLException {
        TargetTable found = session.table(table.name()).orElseThrow();
        try {
            List<String> statements = prepare(session, table, source, found);
            session.schema()
                    .changeExclusively(table.name(), () -> session.schema().run(statements, Level.DEBUG));
        } catch (SQLException e) {
            if (!Set.of("23505", "23502").contains(SqlErrors.state(e))) {
                throw e;
            }
            if (hasPast) {
                throw KeptValues.misfitKey(found, SqlErrors.describe(e));
            }
            // Loading in pieces would merge the rows that share a key, so no policy may set them aside.
            throw new NeedsAttentionException(
                    "The key %s does not tell the rows of %s apart: %s\nChoose columns that are unique and never NULL with table.%2$s.key."
                            .formatted(table.key(), source, SqlErrors.describe(e)));
        }
    }

    /** Builds the key's index where that can be done while the table is read, and returns what is left to do. */
    private static List<String> prepare(TargetSession session, Table table, TableName source, TargetTable found)
            throws SQLException {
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
                || found.partitioned()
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

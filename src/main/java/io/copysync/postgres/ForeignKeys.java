package io.copysync.postgres;

import io.copysync.event.ForeignKey;
import io.copysync.event.KeyAction;
import io.copysync.event.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;

/** Reads a database's foreign keys. */
public final class ForeignKeys {
    private static final String QUERY = """
            SELECT cn.nspname, c.relname, pn.nspname, p.relname, k.confdeltype, k.confupdtype,
              ARRAY(SELECT a.attname::text FROM generate_subscripts(k.conkey, 1) i, pg_attribute a
                WHERE a.attrelid = c.oid AND a.attnum = k.conkey[i] ORDER BY i) AS child_columns,
              ARRAY(SELECT a.attname::text FROM generate_subscripts(k.confkey, 1) i, pg_attribute a
                WHERE a.attrelid = p.oid AND a.attnum = k.confkey[i] ORDER BY i) AS parent_columns
            FROM pg_constraint k
            JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace cn ON cn.oid = c.relnamespace
            JOIN pg_class p ON p.oid = k.confrelid JOIN pg_namespace pn ON pn.oid = p.relnamespace
            WHERE k.contype = 'f' AND k.conislocal""";

    private ForeignKeys() {}

    public static List<ForeignKey> read(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                QUERY,
                row -> new ForeignKey(
                        new TableName(row.getString(1), row.getString(2)),
                        Sql.texts(row, "child_columns"),
                        new TableName(row.getString(3), row.getString(4)),
                        Sql.texts(row, "parent_columns"),
                        action(row.getString(5)),
                        action(row.getString(6))));
    }

    private static KeyAction action(String code) {
        return switch (code) {
            case "c" -> KeyAction.CASCADE;
            case "n" -> KeyAction.SET_NULL;
            case "d" -> KeyAction.SET_DEFAULT;
            default -> KeyAction.NONE;
        };
    }
}

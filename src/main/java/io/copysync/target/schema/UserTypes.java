package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.event.UserType;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/** Plans the schemas, extensions and types that a table needs. */
public final class UserTypes {
    private static final String LABELS =
            "SELECT enumlabel FROM pg_enum WHERE format_type(enumtypid, NULL) = ? ORDER BY enumsortorder";
    private static final String EXISTS = "SELECT 1 FROM pg_type t JOIN pg_namespace n ON n.oid = t.typnamespace"
            + " WHERE quote_ident(n.nspname) || '.' || quote_ident(t.typname) = ?";

    private UserTypes() {}

    /** The statement that creates a type, in a schema that exists. */
    public static String create(UserType type) {
        if (type instanceof UserType.Enumeration enumeration) {
            return "CREATE TYPE " + type.name() + " AS ENUM ("
                    + enumeration.labels().stream().map(Sql::literal).collect(joining(", ")) + ")";
        }
        if (type instanceof UserType.FromExtension owned) {
            return "CREATE EXTENSION IF NOT EXISTS " + Sql.quote(owned.extension()) + " SCHEMA "
                    + Sql.quote(type.schema());
        }
        return ((UserType.Defined) type).statement();
    }

    /** The statement that creates a schema, unless it is there. Asking first spares the role a privilege. */
    public static List<String> missingSchema(Connection connection, String schema) throws SQLException {
        return Sql.exists(connection, "SELECT 1 FROM pg_namespace WHERE nspname = ?::name", schema)
                ? List.of()
                : List.of("CREATE SCHEMA IF NOT EXISTS " + Sql.quote(schema));
    }

    /**
     * What the target lacks of a type.
     *
     * @param create whether to create it; otherwise only an enum that exists is completed
     */
    public static List<String> missing(Connection connection, UserType type, boolean create) throws SQLException {
        List<String> statements = new ArrayList<>();
        if (!Sql.exists(connection, EXISTS, type.name())) {
            if (create) {
                statements.addAll(missingSchema(connection, type.schema()));
                statements.add(create(type));
            }
        } else if (type instanceof UserType.Enumeration enumeration) {
            List<String> present = Sql.list(connection, LABELS, row -> row.getString(1), type.name());
            List<String> labels = enumeration.labels();
            for (int i = labels.size() - 1; i >= 0; i--) {
                if (!present.contains(labels.get(i))) {
                    statements.add(
                            "ALTER TYPE " + type.name() + " ADD VALUE IF NOT EXISTS " + Sql.literal(labels.get(i))
                                    + (i + 1 < labels.size() ? " BEFORE " + Sql.literal(labels.get(i + 1)) : ""));
                }
            }
        }
        return statements;
    }
}

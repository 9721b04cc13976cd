package io.copysync.filter;

import static java.util.stream.Collectors.joining;

import io.copysync.TransientException;
import io.copysync.config.ServerUrl;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Asks a live PostgreSQL source, so that the stream agrees with the WHERE clause of a copy. It only reads there. */
final class SourceEvaluator extends PostgresEvaluator {
    private static final String COLLATE = """
            SELECT coalesce(' COLLATE ' || quote_ident(n.nspname) || '.' || quote_ident(c.collname), '') FROM pg_attribute a
            LEFT JOIN pg_collation c ON c.oid = a.attcollation LEFT JOIN pg_namespace n ON n.oid = c.collnamespace
            WHERE a.attrelid = to_regclass(%s) AND a.attname = %s""";

    private final ServerUrl url;
    private final Map<TableName, Table> departed;
    private @Nullable Connection connection;

    /** Takes the tables that the source's catalog may no longer have, whose columns tell their own collations. */
    SourceEvaluator(ServerUrl url, Map<TableName, Table> departed) {
        this.departed = departed;
        this.url = url;
    }

    @Override
    String side() {
        return "source";
    }

    @Override
    String typeOf(Table table, Column column) throws SQLException {
        Table stored = departed.get(table.name());
        if (stored != null) {
            return column.type()
                    + stored.columns().stream()
                            .filter(known -> known.name().equals(column.name()) && known.collation() != null)
                            .map(known -> " COLLATE " + known.collation())
                            .collect(joining());
        }
        List<String> collate =
                query(COLLATE.formatted(Sql.literal(Sql.quote(table.name())), Sql.literal(column.name())));
        if (collate.isEmpty()) {
            throw new TransientException(table.name() + " has changed in the source while its filter was checked.");
        }
        return withoutChecks(table, column.type()) + collate.get(0);
    }

    @Override
    List<String> query(String statements) throws SQLException {
        Connection open = connection == null ? Connections.open(url) : connection;
        connection = open;
        return run(open, statements);
    }

    @Override
    public void close() {
        Connections.discard(connection);
    }

    /**
     * A cast to a domain runs its present checks, which an older value may fail. So the underlying type takes its place,
     * unless a function or an operator tells the two apart.
     */
    private String withoutChecks(Table table, String type) throws SQLException {
        Optional<UserType.Domain> domain = definition(table, type, UserType.Domain.class);
        String users = "SELECT 1 FROM pg_proc WHERE " + Sql.literal(type) + "::regtype = ANY (proargtypes)";
        return domain.isPresent() && query(users).isEmpty()
                ? withoutChecks(table, domain.get().base().type())
                : type;
    }
}

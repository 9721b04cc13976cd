package io.copysync.filter;

import io.copysync.config.ServerUrl;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.UserType;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Asks a live PostgreSQL source, so that the stream agrees with the WHERE clause of a copy. It only reads there. */
final class SourceEvaluator extends PostgresEvaluator {
    private final ServerUrl url;
    private @Nullable Connection connection;

    SourceEvaluator(ServerUrl url) {
        this.url = url;
    }

    @Override
    String side() {
        return "source";
    }

    @Override
    String typeOf(Table table, Column column) throws SQLException {
        return withoutChecks(table, column.type()) + collate(column);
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
        Optional<UserType.Domain> domain = table.type(type, UserType.Domain.class);
        String users = "SELECT 1 FROM pg_proc WHERE " + Sql.literal(type) + "::regtype = ANY (proargtypes)";
        return domain.isPresent() && query(users).isEmpty()
                ? withoutChecks(table, domain.get().base().type())
                : type;
    }
}

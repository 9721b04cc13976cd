package io.copysync.filter;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.UserType;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Asks the target, for rows whose source cannot be asked. The target sees the values that a condition reads. */
final class TargetEvaluator extends PostgresEvaluator {
    private final Target target;
    private @Nullable TargetSession session;

    TargetEvaluator(Target target) {
        this.target = target;
    }

    @Override
    String side() {
        return "target";
    }

    /** The target gets a table's enums and domains only with its first rows, which must be filtered before that. */
    @Override
    String typeOf(Table table, Column column) throws SQLException {
        String element = column.createdType().replaceFirst("(\\[])+$", "");
        String brackets = column.createdType().substring(element.length());
        Optional<UserType.Domain> domain = table.type(element, UserType.Domain.class);
        if (domain.isPresent()) {
            Column base = domain.get().base().withStandIn(domain.get().base().createdType() + brackets);
            return typeOf(table, column.collation() == null ? base : base.withCollation(column.collation()));
        }
        Optional<UserType.Enumeration> labels = table.type(element, UserType.Enumeration.class);
        return (labels.isPresent() ? temporaryEnum(labels.get()) : element) + brackets + collate(column);
    }

    @Override
    List<String> query(String statements) throws SQLException {
        TargetSession open = session();
        try {
            return run(open.connection(), statements);
        } finally {
            open.rollback();
        }
    }

    @Override
    public void close() {
        Connections.discard(session);
    }

    private String temporaryEnum(UserType.Enumeration type) {
        String name = "pg_temp.copysync_" + UUID.randomUUID().toString().replace("-", "");
        String labels = type.labels().stream().map(Sql::literal).collect(joining(", "));
        TargetSession open = session();
        open.run(
                "Cannot make a temporary copy of " + type.name() + " in the target",
                () -> open.schema().alter("CREATE TYPE " + name + " AS ENUM (" + labels + ")"));
        return name;
    }

    private TargetSession session() {
        TargetSession open = session == null ? target.session() : session;
        session = open;
        return open;
    }
}

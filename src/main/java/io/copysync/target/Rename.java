package io.copysync.target;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** A new name for one of the target's tables or columns. */
public sealed interface Rename {
    /** The table, under its present name. */
    TableName table();

    /** The statements that make it. There are none if its subject is missing, or a name on the way is taken. */
    List<String> statements(TargetSession session) throws SQLException;

    /** The statements that make it where nothing is in the way, and the new schema exists. */
    List<String> statements();

    Rename reversed();

    /** The statements that move and rename a {@code TABLE} or a {@code TYPE}. Each name is a quoted schema and a quoted name. */
    static List<String> moving(String kind, List<String> from, List<String> to) {
        List<String> statements = new ArrayList<>();
        if (!from.get(0).equals(to.get(0))) {
            statements.add("ALTER %s %s.%s SET SCHEMA %s".formatted(kind, from.get(0), from.get(1), to.get(0)));
        }
        if (!from.get(1).equals(to.get(1))) {
            statements.add("ALTER %s %s.%s RENAME TO %s".formatted(kind, to.get(0), from.get(1), to.get(1)));
        }
        return statements;
    }

    record OfTable(TableName from, TableName to) implements Rename {
        @Override
        public TableName table() {
            return from;
        }

        /** The table's name once it has moved to the new schema. */
        public TableName halfway() {
            return new TableName(to.schema(), from.name());
        }

        @Override
        public List<String> statements(TargetSession session) throws SQLException {
            TableName halfway = halfway();
            if (session.table(from).isEmpty()
                    || session.table(to).isPresent()
                    || (!from.equals(halfway) && session.table(halfway).isPresent())) {
                return List.of();
            }
            List<String> statements = new ArrayList<>();
            if (!session.catalog().hasSchema(to.schema())) {
                statements.add(UserTypes.createSchema(to.schema()));
            }
            if (!from.equals(halfway)) {
                statements.addAll(session.catalog().makingWay(from, to.schema()));
            }
            statements.addAll(statements());
            return statements;
        }

        @Override
        public List<String> statements() {
            return moving("TABLE", parts(from), parts(to));
        }

        @Override
        public Rename reversed() {
            return new OfTable(to, from);
        }

        private static List<String> parts(TableName name) {
            return List.of(Sql.quote(name.schema()), Sql.quote(name.name()));
        }
    }

    record OfColumn(TableName table, String from, String to) implements Rename {
        @Override
        public List<String> statements(TargetSession session) throws SQLException {
            Set<String> columns = session.table(table)
                    .map(found -> found.attributes().keySet())
                    .orElse(Set.of());
            return columns.contains(from) && !columns.contains(to) ? statements() : List.of();
        }

        @Override
        public List<String> statements() {
            return List.of("ALTER TABLE %s RENAME COLUMN %s TO %s"
                    .formatted(Sql.quote(table), Sql.quote(from), Sql.quote(to)));
        }

        @Override
        public Rename reversed() {
            return new OfColumn(table, to, from);
        }
    }
}

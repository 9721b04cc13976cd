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
                statements.add("ALTER TABLE " + Sql.quote(from) + " SET SCHEMA " + Sql.quote(to.schema()));
            }
            if (!halfway.equals(to)) {
                statements.add("ALTER TABLE " + Sql.quote(halfway) + " RENAME TO " + Sql.quote(to.name()));
            }
            return statements;
        }
    }

    record OfColumn(TableName table, String from, String to) implements Rename {
        @Override
        public List<String> statements(TargetSession session) throws SQLException {
            Set<String> columns = session.table(table)
                    .map(found -> found.attributes().keySet())
                    .orElse(Set.of());
            return columns.contains(from) && !columns.contains(to)
                    ? List.of("ALTER TABLE %s RENAME COLUMN %s TO %s"
                            .formatted(Sql.quote(table), Sql.quote(from), Sql.quote(to)))
                    : List.of();
        }
    }
}

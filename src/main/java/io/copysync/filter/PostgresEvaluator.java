package io.copysync.filter;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.postgres.FilterSql;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.postgres.TextForms;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** Has a PostgreSQL server evaluate conditions, under the role's own search path. */
abstract class PostgresEvaluator implements Evaluator {
    /** "source" or "target", for messages. */
    abstract String side();

    /** The type, with its collation, under which this server compares a column's values as the source does. */
    abstract String typeOf(Table table, Column column) throws SQLException;

    /** Runs statements in a transaction of their own, and returns the first column of the last one's rows. */
    abstract List<String> query(String statements) throws SQLException;

    @Override
    public int rowsPerQuery() {
        return 20_000;
    }

    /** The values are literals, because the driver would take a question mark in the condition for a parameter. */
    @Override
    public String evaluate(Condition condition, List<List<@Nullable String>> rows) {
        StringBuilder columns = new StringBuilder();
        StringBuilder arrays = new StringBuilder();
        for (int i = 0; i < condition.inputs().size(); i++) {
            Condition.Input input = condition.inputs().get(i);
            StringJoiner array = new StringJoiner(",", "{", "}");
            for (List<@Nullable String> row : rows) {
                array.add(TextForms.element(row.get(i)));
            }
            columns.append(", c%d::%s AS %s".formatted(i, input.type(), Sql.quote(input.name())));
            arrays.append(", unnest(%s::text[]) AS c%d".formatted(Sql.literal(array.toString()), i));
        }
        String query = """
                SELECT string_agg(CASE WHEN %s THEN '1' ELSE '0' END, '' ORDER BY copysync_key)
                FROM (SELECT n AS copysync_key%s FROM (SELECT generate_series(1, %d) AS n%s) AS texts) AS copysync_row""".formatted(condition.sql(), columns, rows.size(), arrays);
        try {
            return query(query).get(0);
        } catch (SQLException e) {
            throw SqlErrors.explain(
                    "Cannot filter " + condition.table() + " in the " + side(), FilterSql.withoutValues(e));
        }
    }

    /** Does the work of {@link #query} on a connection. */
    static List<String> run(Connection connection, String statements) throws SQLException {
        return Sql.stringsAsWritten(connection, FilterSql.USE_ROLES_SEARCH_PATH + "; " + statements);
    }

    static String collate(Column column) {
        return column.collation() == null ? "" : " COLLATE " + column.collation();
    }
}

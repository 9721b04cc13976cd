package io.copysync.filter;

import static java.util.stream.Collectors.joining;

import io.copysync.SettingsException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.ColumnType;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A table's condition, once the target's server has accepted it.
 *
 * @param sql one expression in parentheses
 * @param inputs the columns that it reads
 */
record Condition(TableName table, String sql, List<Input> inputs) {
    private static final String PROBE = "pg_temp.copysync_filter";
    private static final String INPUTS = """
            SELECT a.attname FROM pg_index i
            JOIN pg_depend d ON d.classid = 'pg_class'::regclass AND d.objid = i.indexrelid
            JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
            WHERE i.indrelid = ?::regclass AND a.attnum > 1""";
    private static final String PARSED =
            "SELECT pg_get_expr(indpred, indrelid) FROM pg_index WHERE indrelid = ?::regclass";

    /** Texts that PostgreSQL turns into the current time or date when it reads them as one. */
    private static final Pattern CLOCK_LITERAL =
            Pattern.compile("(?i)'[^']*\\b(now|today|tomorrow|yesterday)\\b[^']*'");

    /**
     * A column that a condition reads.
     *
     * @param targetType its type, or text if the target lacks that
     */
    record Input(Column column, String targetType) {}

    /**
     * Has the target check the conditions as the predicates of partial indexes on a temporary table. PostgreSQL allows
     * there just what a filter may do: an immutable expression over the row's own columns. Nothing is left behind.
     */
    static Condition check(TargetSession session, Table table, List<String> conditions) {
        for (String condition : conditions) {
            if (condition.contains(";")) {
                throw refusal(table.name(), "it holds a semicolon. Write chr(59) for one in a text");
            }
        }
        return session.call("Cannot check the filter of " + table.name() + " in the target", () -> {
            List<Input> columns = new ArrayList<>();
            for (Column column : table.columns()) {
                boolean known = Sql.exists(
                        session.connection(),
                        "SELECT 1 FROM pg_type WHERE format_type(oid, NULL) = ?",
                        ColumnType.parse(column.type()).base());
                columns.add(new Input(column, known ? column.type() : "text"));
            }
            Set<String> read = session.withoutSearchPath(() -> probe(session, table.name(), columns, conditions));
            return new Condition(
                    table.name(),
                    conditions.stream().collect(joining("\n) AND (", "((", "\n))")),
                    columns.stream()
                            .filter(input -> read.contains(input.column().name()))
                            .toList());
        });
    }

    static SettingsException refusal(TableName table, String reason) {
        return new SettingsException(
                "Cannot filter " + table + ": " + reason + ".\nCorrect table." + table + ".where. It"
                        + " must be one immutable condition over the row's own columns, with no subquery and nothing like now().");
    }

    private static Set<String> probe(
            TargetSession session, TableName table, List<Input> columns, List<String> conditions) throws SQLException {
        // A refusal leaves it behind if its creation has committed.
        session.schema().prepare(() -> session.schema().alter("DROP TABLE IF EXISTS " + PROBE));
        session.schema()
                .alter(columns.stream()
                        .map(input -> Sql.quote(input.column().name()) + " " + input.targetType())
                        .collect(joining(", ", "CREATE TEMP TABLE copysync_filter (copysync_key int, ", ")")));
        for (String condition : conditions) {
            try {
                // Without parentheses around it, a text that closes one too many is a syntax error.
                session.schema().alter("CREATE INDEX ON " + PROBE + " (copysync_key) WHERE " + condition);
            } catch (SQLException e) {
                if (SqlErrors.state(e).matches("(42|22|0A).*")) {
                    throw refusal(
                            table,
                            SqlErrors.describe(e)
                                    .replace("index predicate", "a filter")
                                    .replaceFirst("\\.$", ""));
                }
                throw e;
            }
        }
        Connection connection = session.connection();
        String parsed = String.join(" ", Sql.list(connection, PARSED, row -> row.getString(1), PROBE));
        Matcher literal = CLOCK_LITERAL.matcher(String.join(" ", conditions));
        while (literal.find()) {
            if (!parsed.contains(literal.group(1))) {
                throw refusal(table, "'" + literal.group(1) + "' is a time that moves on");
            }
        }
        Set<String> read = Set.copyOf(Sql.list(connection, INPUTS, row -> row.getString(1), PROBE));
        session.schema().alter("DROP TABLE " + PROBE);
        return read;
    }
}

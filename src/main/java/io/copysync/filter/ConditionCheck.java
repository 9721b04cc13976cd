package io.copysync.filter;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.filter.Condition.Input;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ConditionText;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Has a PostgreSQL server check that a table's conditions are immutable expressions over the row's own columns, so that a
 * row passes or not whenever it is judged. It only plans queries, so the server may be a source, or a standby.
 */
final class ConditionCheck {
    /**
     * The planner sees that an expression cannot be both NULL and not NULL, but only if that is immutable and has no
     * subquery. Greenplum's other optimizer is not known to do the same.
     */
    private static final String CONTRADICTION = """
            SELECT set_config('constraint_exclusion', 'on', true),
                (SELECT set_config(name, 'off', true) FROM pg_settings WHERE name = 'optimizer');
            EXPLAIN SELECT 1 FROM %2$s
            WHERE CASE WHEN %1$s THEN copysync_key END IS NULL AND CASE WHEN %1$s THEN copysync_key END IS NOT NULL""";

    private static final String PROVED_EMPTY = "One-Time Filter: false";

    /** The schema of a type's operators, if it is outside the search path and another type's would be used in silence. */
    private static final String HIDDEN_OPERATORS = """
            SELECT DISTINCT quote_ident(n.nspname) FROM pg_type t
            JOIN pg_operator o ON o.oprleft IN (t.oid, t.typelem) JOIN pg_namespace n ON n.oid = o.oprnamespace
            JOIN pg_cast c ON c.castsource = o.oprleft AND c.castcontext = 'i'
            WHERE t.oid = (SELECT pg_typeof(NULL::%s)) AND n.nspname <> ALL (current_schemas(true))
            AND n.oid = t.typnamespace""";

    /** Words that PostgreSQL turns into the current time or date when it reads them as one. */
    private static final Pattern CLOCK_WORD = Pattern.compile("(?i)\\b(now|today|tomorrow|yesterday)\\b");

    private static final Pattern QUOTATION = Pattern.compile("(?s)\"(.*)\"");
    private static final String NO_TIME = "22007";

    private final PostgresEvaluator server;
    private final Table table;

    private ConditionCheck(PostgresEvaluator server, Table table) {
        this.server = server;
        this.table = table;
    }

    /** Returns the conjunction of the conditions, or refuses them. */
    static Condition check(PostgresEvaluator server, Table table, List<String> conditions) {
        try {
            return new ConditionCheck(server, table).check(conditions);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot check the filter of " + table.name() + " in the " + server.side(), e);
        }
    }

    private Condition check(List<String> conditions) throws SQLException {
        ConditionText text = ConditionText.allOf(conditions);
        String sql = text.sql();
        if (sql.contains(";")) {
            throw Condition.refusal(table.name(), "it holds a semicolon. Write chr(59) for one in a text");
        }
        List<Input> inputs = new ArrayList<>();
        for (Column column : text.columnsOf(table)) {
            Input input = new Input(column, server.typeOf(table, column));
            requireType(input);
            requireOperators(input);
            inputs.add(input);
        }
        // Without parentheses around it, a text that closes one too many is a syntax error.
        for (String condition : conditions) {
            requireValid(condition, inputs);
        }
        requireValid(sql, inputs);
        requireImmutable(sql, inputs);
        return new Condition(table.name(), sql, List.copyOf(inputs));
    }

    private void requireType(Input input) throws SQLException {
        if (objection("true", List.of(input)).isPresent()) {
            throw Condition.refusal(
                    table.name(),
                    input.name() + " is of type " + input.type() + ", which the " + server.side() + " lacks",
                    "Create the type there first, or the extension that has it.");
        }
    }

    private void requireValid(String sql, List<Input> inputs) throws SQLException {
        Optional<SQLException> objection = objection(sql, inputs);
        if (objection.isPresent()) {
            throw Condition.refusal(
                    table.name(), withoutConstants(objection.get(), sql).replaceFirst("\\.$", ""));
        }
    }

    /** A constant may name a person, and the reason for a refusal is stored if it makes a table pending. */
    private static String withoutConstants(SQLException objection, String sql) {
        String message = SqlErrors.describe(objection);
        Matcher quoted = QUOTATION.matcher(message);
        boolean mayBeConstant = SqlErrors.state(objection).matches("22...|42601")
                && quoted.find()
                && !(quoted.group(1).matches("\\D+")
                        && new ConditionText(sql).code().contains(quoted.group(1)));
        return mayBeConstant ? quoted.replaceFirst("(one of its constants)") : message;
    }

    private void requireOperators(Input input) throws SQLException {
        List<String> schemas = server.query(HIDDEN_OPERATORS.formatted(input.type()));
        if (!schemas.isEmpty()) {
            String schema = schemas.get(0);
            throw Condition.refusal(
                    table.name(),
                    "the operators for " + input.name() + " are in the schema " + schema
                            + ", which the role's search path lacks, so it would be compared as another type",
                    "Run on the %s, as the sync's role:  ALTER ROLE CURRENT_USER SET search_path = %s, %s;"
                            .formatted(
                                    server.side(),
                                    server.query("SELECT current_setting('search_path')")
                                            .get(0),
                                    schema));
        }
    }

    private void requireImmutable(String sql, List<Input> inputs) throws SQLException {
        List<String> plan = server.query(CONTRADICTION.formatted(sql, row(inputs)));
        if (plan.size() < 2 || !plan.get(1).contains(PROVED_EMPTY)) {
            throw Condition.refusal(table.name(), "it has a subquery, or a function or a cast that is not IMMUTABLE");
        }
        // A constant hides that it was such a word. It was one if a misspelling is not a valid time.
        for (var word : CLOCK_WORD.matcher(sql).results().toList()) {
            String misspelled = sql.substring(0, word.end()) + "x" + sql.substring(word.end());
            if (objection(misspelled, inputs)
                    .filter(e -> SqlErrors.state(e).equals(NO_TIME))
                    .isPresent()) {
                throw Condition.refusal(table.name(), "'" + word.group() + "' is a time that moves on");
            }
        }
    }

    /** The error with which the server rejects a condition over these columns. */
    private Optional<SQLException> objection(String sql, List<Input> inputs) throws SQLException {
        try {
            server.query("EXPLAIN SELECT 1 FROM " + row(inputs) + " WHERE " + sql);
            return Optional.empty();
        } catch (SQLException e) {
            if (SqlErrors.state(e).matches("(?!42501)(42|22|0A|3F).*")) {
                return Optional.of(e);
            }
            throw e;
        }
    }

    /** The OFFSET keeps the planner from putting the NULLs into the condition. */
    private static String row(List<Input> inputs) {
        return inputs.stream()
                .map(input -> ", NULL::" + input.type() + " AS " + Sql.quote(input.name()))
                .collect(joining("", "(SELECT 0 AS copysync_key", " OFFSET 0) AS copysync_row"));
    }
}

package io.copysync.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.filter.Condition.Input;
import io.copysync.postgres.FilterSql;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ConditionText;
import io.copysync.source.debezium.mysql.DebeziumDriver;
import io.copysync.source.mysql.server.ServerErrors;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.MySqlType;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Asks a live MySQL or MariaDB source, so that a condition has its collations and its arithmetic. Each value is sent back
 * and cast to its column's type, for copies and the stream alike.
 */
final class MySqlEvaluator implements Evaluator {
    private final Settings settings;
    private @Nullable SourceServer server;

    MySqlEvaluator(Settings settings) {
        this.settings = settings;
    }

    /** Whether the source takes a condition. If it does not, the condition is in SQL that only PostgreSQL has. */
    boolean understands(Condition condition) {
        // In MySQL, # would start a comment.
        if (new ConditionText(condition.sql()).code().contains("#")) {
            return false;
        }
        // A JSON path is checked only when there is a document.
        List<@Nullable String> sample = condition.inputs().stream()
                .<@Nullable String>map(input -> type(input).kind() == ColumnKind.JSON ? "{}" : null)
                .toList();
        server();
        try {
            evaluate(condition, List.of(sample));
            return true;
        } catch (NeedsAttentionException rejected) {
            return false;
        }
    }

    /** Refuses a condition for the target if that would tell letter cases apart where the source does not, unasked. */
    static void refuseLostCollations(Condition condition) {
        for (Input input : condition.inputs()) {
            Optional<String> ignoresCase =
                    ConditionText.mySqlCollation(input.column()).filter(name -> name.endsWith("_ci"));
            Pattern bareUse = Pattern.compile("(?i)(?<![\\w$])" + Pattern.quote(input.name())
                    + "(?![\\w$]|\"?\\s+(COLLATE|IS\\s+(NOT\\s+)?NULL)\\b)");
            if (ignoresCase.isPresent()
                    && bareUse.matcher(new ConditionText(condition.sql()).code())
                            .find()) {
                throw Condition.refusal(
                        condition.table(),
                        "%s has the collation %s, which ignores letter case, but the source does not understand the condition, and the target lacks that collation"
                                .formatted(input.name(), ignoresCase.get()),
                        "Write table.%s.where in SQL that both MySQL and PostgreSQL take. Or, to compare exactly, write the column as:  %s COLLATE \"C\""
                                .formatted(condition.table(), Sql.quote(input.name())));
            }
        }
    }

    @Override
    public int rowsPerQuery() {
        return 500;
    }

    @Override
    public String evaluate(Condition condition, List<List<@Nullable String>> rows) {
        StringBuilder columns = new StringBuilder();
        for (int i = 0; i < condition.inputs().size(); i++) {
            Input input = condition.inputs().get(i);
            columns.append(", %s AS %s".formatted(typed("c" + i, input), Sql.quote(input.name())));
        }
        StringJoiner texts = new StringJoiner(" UNION ALL ");
        for (int n = 0; n < rows.size(); n++) {
            StringBuilder select = new StringBuilder("SELECT " + n + " AS n");
            for (int i = 0; i < condition.inputs().size(); i++) {
                select.append(", ")
                        .append(literal(rows.get(n).get(i), condition.inputs().get(i)))
                        .append(" AS c")
                        .append(i);
            }
            texts.add(select);
        }
        // The LIMIT makes a table of the values, so that their collations rank as those of columns do.
        String query = """
                SELECT CASE WHEN %s THEN 1 ELSE 0 END
                FROM (SELECT n AS copysync_key%s FROM (%s) AS texts LIMIT %d) AS copysync_row ORDER BY copysync_key""".formatted(condition.sql(), columns, texts, rows.size());
        String doing = "Cannot filter " + condition.table() + " in the source";
        return server().ask(doing, connection -> {
            try (Statement statement = connection.createStatement()) {
                statement.setEscapeProcessing(false);
                StringBuilder digits = new StringBuilder();
                for (ResultSet result = statement.executeQuery(query); result.next(); ) {
                    digits.append(result.getInt(1));
                }
                return digits.toString();
            } catch (SQLException e) {
                if (ServerErrors.explain(doing, e) instanceof TransientException) {
                    throw e;
                }
                throw SqlErrors.explain(doing, FilterSql.failure(SqlErrors.state(e)));
            }
        });
    }

    @Override
    public void close() {
        if (server != null) {
            server.close();
        }
    }

    private static String literal(@Nullable String text, Input input) {
        if (text == null) {
            return "NULL";
        }
        // MySQL widens a float in order to compare it.
        String exact = type(input).kind() == ColumnKind.FLOAT ? Double.toString(Float.parseFloat(text)) : text;
        return "_utf8mb4 X'" + HexFormat.of().formatHex(exact.getBytes(UTF_8)) + "'";
    }

    /** The expression that turns PostgreSQL's text for a value back into one of the column's type. */
    private static String typed(String text, Input input) {
        MySqlType type = type(input);
        return switch (type.kind()) {
            case INTEGER, YEAR -> "CAST(%s AS %s)".formatted(text, type.unsigned() ? "UNSIGNED" : "SIGNED");
            case DECIMAL -> "CAST(%s AS DECIMAL(%d, %d))".formatted(text, type.length(), type.scale());
            case FLOAT, DOUBLE -> text + " + 0e0";
            case BIT -> "CAST(CONV(%s, 2, 10) AS UNSIGNED)".formatted(text);
            case DATE, JSON, UUID, INET -> "CAST(%s AS %s)".formatted(text, type.name());
            case DATETIME, TIMESTAMP ->
                "CAST(SUBSTRING_INDEX(%s, '+', 1) AS DATETIME(%d))".formatted(text, type.scale());
            case TIME -> "CAST(%s AS TIME(%d))".formatted(text, type.scale());
            case BINARY, GEOMETRY -> "UNHEX(SUBSTRING(%s, 3))".formatted(text);
            case TEXT, ENUM, SET, VECTOR, UNKNOWN ->
                ConditionText.mySqlCollation(input.column())
                        .map(name -> "CONVERT(%s USING `%s`) COLLATE `%s`".formatted(text, name.split("_", 2)[0], name))
                        .orElse(text);
        };
    }

    private static MySqlType type(Input input) {
        return Optional.ofNullable(input.column().sourceType())
                .flatMap(MySqlType::parse)
                .orElse(new MySqlType("", false, 0, 0, List.of()));
    }

    private SourceServer server() {
        if (server == null) {
            server = SourceServer.open(settings.get(Keys.SOURCE_URL), new DebeziumDriver(settings));
            // PostgreSQL has checked the condition, with these meanings of double quotes and ||.
            server.ask("Cannot set up a session in the source", connection -> {
                Sql.execute(connection, "SET SESSION sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT'");
                return true;
            });
        }
        return server;
    }
}

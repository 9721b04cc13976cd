package io.copysync.filter;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.TextForms;
import io.copysync.postgres.UnfitValue;
import io.copysync.shape.ShapeRules;
import io.copysync.target.Target;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Asks a server which rows meet their table's condition. That is the source if it is live, and otherwise the target. It
 * opens its connections when it first needs them. Not thread-safe.
 */
final class ConditionServer implements AutoCloseable {
    /** Keeps a query well under MySQL's {@code max_allowed_packet}. */
    private static final int CHARACTERS_PER_QUERY = 500_000;

    private record Accepted(Condition condition, Evaluator evaluator) {}

    private final ShapeRules rules;

    /** It checks every condition, and evaluates those that MySQL does not. */
    private final PostgresEvaluator postgres;

    private final @Nullable MySqlEvaluator mySql;
    private final Map<Table, Accepted> accepted = new HashMap<>();

    /** Takes whether the rows come from the live source that the settings name. */
    ConditionServer(Target target, ShapeRules rules, boolean live) {
        this.rules = rules;
        Optional<ServerUrl> source = target.settings().find(Keys.SOURCE_URL).filter(url -> live);
        this.postgres = source.filter(ServerUrl::isPostgres)
                .<PostgresEvaluator>map(SourceEvaluator::new)
                .orElseGet(() -> new TargetEvaluator(target));
        this.mySql = source.isPresent() && !source.get().isPostgres() ? new MySqlEvaluator(target.settings()) : null;
    }

    /** The table's condition. It is refused unless it can be evaluated exactly, and without giving a hidden value away. */
    Condition conditionOf(Table table) {
        return accepted.computeIfAbsent(table, this::accept).condition();
    }

    /** Whether each row meets its table's condition. A row has the columns of {@code names}, which must hold its inputs. */
    BitSet matches(Table table, List<String> names, List<Row> rows) {
        Condition condition = conditionOf(table);
        Evaluator evaluator = accepted.computeIfAbsent(table, this::accept).evaluator();
        int[] places = condition.inputs().stream()
                .mapToInt(input -> names.indexOf(input.name()))
                .toArray();
        // Conditions mostly read columns with few values, so each combination is sent once.
        Map<List<@Nullable String>, Integer> distinct = new LinkedHashMap<>();
        int[] numbers = new int[rows.size()];
        for (int i = 0; i < numbers.length; i++) {
            numbers[i] = distinct.computeIfAbsent(texts(condition, places, rows.get(i)), same -> distinct.size());
        }
        List<List<@Nullable String>> combinations = List.copyOf(distinct.keySet());
        StringBuilder answers = new StringBuilder();
        while (answers.length() < combinations.size()) {
            List<List<@Nullable String>> rest = combinations.subList(answers.length(), combinations.size());
            answers.append(evaluator.evaluate(condition, rest.subList(0, fitting(rest, evaluator.rowsPerQuery()))));
        }
        BitSet matching = new BitSet(numbers.length);
        for (int i = 0; i < numbers.length; i++) {
            matching.set(i, answers.charAt(numbers[i]) == '1');
        }
        return matching;
    }

    @Override
    public void close() {
        Connections.discard(postgres);
        Connections.discard(mySql);
    }

    /** How many of the first rows fit in one query. It is at least one. */
    private static int fitting(List<List<@Nullable String>> rows, int most) {
        long characters = 0;
        int count = 0;
        while (count < Math.min(most, rows.size()) && characters < CHARACTERS_PER_QUERY) {
            for (String text : rows.get(count++)) {
                characters += text == null ? 0 : text.length();
            }
        }
        return count;
    }

    private Accepted accept(Table table) {
        Condition condition =
                ConditionCheck.check(postgres, table, rules.conditions().of(table.name()));
        Evaluator evaluator = mySql != null && mySql.understands(condition) ? mySql : postgres;
        condition.inputs().forEach(input -> refuseUnavailable(table.name(), input.column(), evaluator));
        if (mySql != null && evaluator instanceof TargetEvaluator) {
            MySqlEvaluator.refuseLostCollations(condition);
        }
        return new Accepted(condition, evaluator);
    }

    private void refuseUnavailable(TableName table, Column column, Evaluator evaluator) {
        if (column.generation() != null) {
            throw Condition.refusal(table, column.name() + " is generated, and the log lacks it. Use its expression");
        }
        boolean excluded = !rules.includes(table, column.name());
        if (evaluator instanceof TargetEvaluator && (excluded || rules.masks().masks(table, column.name()))) {
            throw Condition.refusal(
                    table,
                    column.name() + " is masked or excluded, and for this source the target's"
                            + " server evaluates the condition, so it would see the values");
        }
        if (evaluator instanceof MySqlEvaluator && excluded) {
            throw Condition.refusal(
                    table,
                    column.name() + " is excluded, so its values are never read from MySQL",
                    "Hide it with a mask instead:  --set column." + table + "." + column.name() + ".mask=null");
        }
    }

    private static List<@Nullable String> texts(Condition condition, int[] places, Row row) {
        @Nullable String[] texts = new String[places.length];
        for (int i = 0; i < places.length; i++) {
            Object value = row.get(places[i]);
            String column = condition.inputs().get(i).column().name();
            if (value == Row.UNCHANGED) {
                throw new NeedsAttentionException(
                                "An update of " + condition.table() + " omits the large value of " + column
                                        + ", which its filter reads.\nOn the source, set the table's REPLICA IDENTITY FULL.")
                        .inRowOf(condition.table());
            }
            try {
                texts[i] = value == null ? null : TextForms.of(value);
            } catch (UnfitValue e) {
                throw new NeedsAttentionException(
                                "Cannot filter " + condition.table() + " by " + column + ": " + e.getMessage() + ".")
                        .inRowOf(condition.table());
            }
        }
        return Arrays.asList(texts);
    }
}

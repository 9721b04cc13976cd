package io.copysync.filter;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.PgType;
import io.copysync.shape.ConditionText;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.RowFunction;
import io.copysync.target.JobHooks;
import io.copysync.target.Target;
import io.copysync.target.apply.Step;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Filters a pipeline's changes. A row that stops matching becomes a delete. One that starts to match is an update of a row
 * that the target lacks, which the writer inserts.
 *
 * <p>The source's thread calls {@link #map} for each change. The writer's thread calls {@link #filter} for each batch,
 * so that a server is asked once per batch and table, and not once per row.
 */
public final class StreamFilter implements AutoCloseable {
    /** The filters of one shape of a table. */
    private record Filters(
            TablePlan plan, boolean hasCondition, @Nullable TableFunctions functions) {}

    /** A change whose condition has not been evaluated, as the source gave it and as it waits in a batch. */
    private record Undecided(TablePlan plan, Change source, Change mapped) {}

    private static final Set<String> READABLE_IN_BINARY =
            Set.of("smallint", "integer", "bigint", "text", "character varying", "uuid");

    private final ShapeRules rules;
    private final JobHooks hooks;
    private final Supplier<ConditionServer> servers;
    private final ConditionServer server;
    private final boolean live;
    private final Map<TableName, Filters> filters = new HashMap<>();
    private final Queue<Undecided> undecided = new ConcurrentLinkedQueue<>();

    /** The tables that had an update which omits a value, and whose row the target may therefore be unable to complete. */
    private final Map<TableName, TablePlan> withOmittedValues = new ConcurrentHashMap<>();

    /** Takes whether the changes come from the live source that the settings name. */
    public StreamFilter(Target target, ShapeRules rules, boolean live) {
        this.rules = rules;
        this.live = live;
        this.hooks = target.hooks();
        this.servers = () -> new ConditionServer(target, rules, live);
        this.server = servers.get();
    }

    /** Whether a table's filters need its values as text, so that the source must not send binary forms. */
    public static boolean needsText(Target target, TablePlan plan) {
        return !target.hooks().functionsFor(plan.source().name()).isEmpty()
                || ConditionText.allOf(plan.conditions()).columnsOf(plan.source()).stream()
                        .map(column -> PgType.parse(column.type()))
                        .anyMatch(type -> type.array() || !READABLE_IN_BINARY.contains(type.base()));
    }

    /** Whether a table's conditions can be evaluated for rows of this shape. It asks on a connection of its own. */
    public boolean accepts(Table shape) {
        if (rules.conditions().of(shape.name()).isEmpty()) {
            return true;
        }
        try (ConditionServer own = servers.get()) {
            own.conditionOf(shape);
            return true;
        } catch (SettingsException refused) {
            return false;
        }
    }

    /** Whether a table has a condition or a function. The changes to any other need not come here. */
    public boolean appliesTo(TablePlan plan) {
        return !plan.conditions().isEmpty() || hasFunctions(plan.source().name());
    }

    /** Whether a program's function may change or drop a table's rows. */
    public boolean hasFunctions(TableName table) {
        return !hooks.functionsFor(table).isEmpty();
    }

    /**
     * Whether an update leaves all that its table's condition reads as it was, and omits it. The row then still passes if the
     * target has it. A history can tell that from the key alone, and never inserts a row that omits a value.
     */
    public static boolean keepsVerdict(TablePlan plan, Change change) {
        if (!(change instanceof Change.Update update)
                || update.after().isWhole()
                || plan.target().keeping().keep().versionColumn().isEmpty()) {
            return false;
        }
        List<Column> inputs = ConditionText.allOf(plan.conditions()).columnsOf(plan.source());
        return !inputs.isEmpty()
                && inputs.stream()
                        .allMatch(input -> plan.targetColumn(input.name()).isPresent()
                                && update.after().get(plan.source().columns().indexOf(input)) == Row.UNCHANGED);
    }

    /** Whether {@link #filter} may still change a batch, so that folding it beforehand would be wasted. */
    public boolean hasUndecided() {
        return !undecided.isEmpty();
    }

    /**
     * Maps a change to a table that it {@linkplain #appliesTo applies to}. Returns null if a function drops it. The caller must queue any other result.
     *
     * @param stamp adds the columns that only the target has
     */
    public @Nullable Change map(TablePlan plan, Change given, UnaryOperator<Change> stamp) {
        if (given instanceof Change.Truncate) {
            return plan.map(given);
        }
        Filters table = filtersOf(plan);
        Change change = completed(plan, given);
        Change kept = table.functions() == null ? change : transform(plan, table.functions(), change);
        Change mapped = kept == null ? null : stamp.apply(plan.map(kept));
        if (mapped != null
                && table.hasCondition()
                && !(mapped instanceof Change.Delete && hasKey(plan))
                && !(live && table.functions() == null && keepsVerdict(plan, change))) {
            undecided.add(new Undecided(plan, change, mapped));
        }
        return mapped;
    }

    /** Evaluates the conditions for the changes in a batch's steps, and rewrites those. Batches must come in order. */
    public void filter(List<Step> steps) {
        if (hasUndecided()) {
            steps.replaceAll(step -> step instanceof Step.Piece piece ? filter(piece) : step);
        }
    }

    /**
     * The filtered table whose row has caused a failure, if an update of it omitted a large value. Only a new copy can supply that
     * value for a row which has just begun to match. If the failure had another cause, the copy meets that too.
     */
    public Optional<TableName> tableToCopyAfter(NeedsAttentionException failure) {

        return withOmittedValues.values().stream()
                .filter(plan -> failure.isInRowOf(plan.target().name())
                        || failure.isInRowOf(plan.source().name()))
                .map(plan -> plan.source().name())
                .findFirst();
    }

    @Override
    public void close() {
        server.close();
    }

    @SuppressWarnings("ReferenceEquality") // The pipeline makes one plan per shape.
    private Filters filtersOf(TablePlan plan) {
        Table source = plan.source();
        Filters known = filters.get(source.name());
        if (known == null || known.plan() != plan) {
            List<RowFunction> functions = hooks.functionsFor(source.name());
            known = new Filters(
                    plan,
                    !plan.conditions().isEmpty(),
                    functions.isEmpty()
                            ? null
                            : new TableFunctions(
                                    source, plan.select(source.columnNames()), rules.key(source), functions));
            filters.put(source.name(), known);
        }
        return known;
    }

    /** Takes omitted values from the old image where it has them, and notes a table whose updates still lack some. */
    private Change completed(TablePlan plan, Change change) {
        if (!(change instanceof Change.Update update)) {
            return change;
        }
        Change.Update completed = update.completed();
        if (!completed.after().isWhole()) {
            withOmittedValues.put(plan.source().name(), plan);
        }
        return completed;
    }

    /** The old image of a keyed row may hold only its key, so the functions see old images only where there is no key. */
    private static @Nullable Change transform(TablePlan plan, TableFunctions functions, Change change) {
        Row before = included(plan, oldRow(change));
        Row after = included(plan, newRow(change));
        Row written = after == null ? null : functions.apply(after);
        if (!hasKey(plan)) {
            return between(change.table(), before == null ? null : functions.apply(before), written);
        }
        if (written == null) {
            return new Change.Delete(change.table(), before == null ? requireNonNull(after) : before);
        }
        return change instanceof Change.Insert
                ? new Change.Insert(change.table(), written)
                : new Change.Update(change.table(), before, written);
    }

    private static @Nullable Row included(TablePlan plan, @Nullable Row row) {
        return row == null
                ? null
                : Row.of(plan.select(Arrays.asList(row.values())).toArray());
    }

    @SuppressWarnings("ReferenceEquality") // The very changes that were queued are looked for.
    private Step filter(Step.Piece piece) {
        List<@Nullable Change> changes = new ArrayList<>(piece.changes());
        Map<TablePlan, Map<Integer, Undecided>> byTable = new LinkedHashMap<>();
        for (int i = 0; i < changes.size(); i++) {
            Undecided next = undecided.peek();
            if (next != null && next.mapped() == changes.get(i)) {
                byTable.computeIfAbsent(next.plan(), plan -> new LinkedHashMap<>())
                        .put(i, undecided.remove());
            }
        }
        byTable.forEach((plan, byPlace) -> decide(plan, byPlace, changes));
        return byTable.isEmpty()
                ? piece
                : new Step.Piece(changes.stream().filter(Objects::nonNull).toList());
    }

    /** Puts, in the place of each of one table's changes, what is left of it. */
    private void decide(TablePlan plan, Map<Integer, Undecided> byPlace, List<@Nullable Change> changes) {
        boolean keyed = hasKey(plan);
        List<Row> rows = new ArrayList<>();
        for (Undecided change : byPlace.values()) {
            if (!keyed && oldRow(change.mapped()) != null) {
                rows.add(requireNonNull(oldRow(change.source())));
            }
            if (newRow(change.mapped()) != null) {
                rows.add(requireNonNull(newRow(change.source())));
            }
        }
        BitSet matching = server.matches(plan.source(), plan.source().columnNames(), rows);
        int next = 0;
        for (Map.Entry<Integer, Undecided> entry : byPlace.entrySet()) {
            Change change = entry.getValue().mapped();
            Row before = oldRow(change);
            Row after = newRow(change);
            boolean matched = !keyed && before != null && matching.get(next++);
            boolean matches = after != null && matching.get(next++);
            if (!keyed) {
                changes.set(entry.getKey(), between(change.table(), matched ? before : null, matches ? after : null));
            } else if (!matches) {
                // An insert from a live source is of a new key. One from a log may replace a row that matched.
                boolean isNew = live && change instanceof Change.Insert;
                changes.set(
                        entry.getKey(),
                        isNew
                                ? null
                                : new Change.Delete(change.table(), before == null ? requireNonNull(after) : before));
            }
        }
    }

    /** The change from one row of a table without a key to another, where null is no row. */
    private static @Nullable Change between(Table table, @Nullable Row before, @Nullable Row after) {
        if (before == null) {
            return after == null ? null : new Change.Insert(table, after);
        }
        return after == null ? new Change.Delete(table, before) : new Change.Update(table, before, after);
    }

    private static boolean hasKey(TablePlan plan) {
        return !plan.target().key().isEmpty();
    }

    private static @Nullable Row oldRow(Change change) {
        return change instanceof Change.Update update
                ? update.before()
                : change instanceof Change.Delete delete ? delete.before() : null;
    }

    private static @Nullable Row newRow(Change change) {
        return change instanceof Change.Update update
                ? update.after()
                : change instanceof Change.Insert insert ? insert.row() : null;
    }
}

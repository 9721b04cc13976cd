package io.copysync.pipeline;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.filter.StreamFilter;
import io.copysync.ledger.LogScreen;
import io.copysync.origin.Tenancy;
import io.copysync.shape.RuleCheck;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.Cascade;
import io.copysync.source.LogIntake;
import io.copysync.target.apply.Step;
import io.copysync.target.schema.TargetTable;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Turns what a source sends into steps under the target's names, and queues them. Only the source's thread uses it. */
final class ChangeShaper {
    /** How the changes to one shape of a source table are mapped. */
    private record Shape(TablePlan plan, boolean filtered) {}

    private final ShapeRules rules;
    private final StreamFilter filter;
    private final BatchQueue queue;
    private final Function<TableName, Optional<TargetTable>> lookUp;
    private final CascadeMapping cascades;
    private final CommitStamps stamps = new CommitStamps();
    private final Map<TableName, Shape> shapes = new HashMap<>();

    /** The source table of each target table so far. */
    private final Map<TableShare, TableName> origins = new HashMap<>();

    // These stay null for a live source, whose rules are checked against its catalog and stored with its tables.
    private @Nullable RuleCheck ruleCheck;
    private @Nullable RuleNotes ruleNotes;
    private @Nullable LogScreen screen;

    ChangeShaper(
            ShapeRules rules,
            StreamFilter filter,
            BatchQueue queue,
            Function<TableName, Optional<TargetTable>> lookUp) {
        this.rules = rules;
        this.filter = filter;
        this.queue = queue;
        this.lookUp = lookUp;
        this.cascades = new CascadeMapping(rules, this::targetTypes, filter::hasFunctions);
    }

    /** Checks the rules against each table as it appears, and against those that earlier runs have noted. */
    void checkRules(Settings settings, LogScreen stored, Map<String, String> notes) {
        screen = stored;
        stored.saveTo(queue::remember);
        ruleCheck = new RuleCheck(settings, rules, stored.matchedRules());
        ruleNotes = new RuleNotes(rules, notes, queue::remember, this::targetTypes);
    }

    /** Words a warning for each rule that none of the tables so far has matched. */
    List<String> unusedRules() {
        return ruleCheck == null || shapes.isEmpty() ? List.of() : ruleCheck.unusedInLog();
    }

    boolean includes(TableName table) {
        boolean included = rules.includes(table);
        if (!included) {
            screened(each -> each.noteExcluded(table));
        }
        return included;
    }

    void define(Table table) {
        shape(table);
    }

    void commit() {
        stamps.commit();
    }

    Optional<LogIntake.Existing> existing(TableName table, List<String> columns) {
        TableName name = rules.name(table);
        List<String> added =
                rules.keeping(table).columns().stream().map(Column::name).toList();
        return lookUp.apply(name).map(found -> {
            Map<String, String> types = new LinkedHashMap<>();
            Map<String, String> sourceNames = new HashMap<>();
            for (String asked : columns.isEmpty() ? found.attributes().keySet() : columns) {
                String column = columns.isEmpty() ? rules.sourceColumn(table, asked) : asked;
                TargetTable.Attribute attribute = found.attributes().get(rules.column(table, column));
                if (attribute != null && !added.contains(attribute.name())) {
                    types.put(column, attribute.baseType());
                    sourceNames.put(attribute.name(), column);
                }
            }
            List<String> key = found.primaryKey()
                    .map(index -> index.columns().stream()
                            .filter(column -> !added.contains(column))
                            .toList())
                    .filter(sourceNames.keySet()::containsAll)
                    .orElse(List.of());
            return new LogIntake.Existing(
                    types,
                    key.stream().map(sourceNames::get).toList(),
                    found.primaryKey().filter(index -> !index.unique()).isPresent());
        });
    }

    /** Takes the time of its commit in epoch milliseconds, or 0 if the source does not tell. */
    void change(Change change, long sourceTime) {
        Shape shape = shape(change.table());
        if (shape == null) {
            return;
        }
        TablePlan table = shape.plan();
        boolean mirrors = table.target().keeping().mirrors();
        if (!mirrors && change instanceof Change.Truncate) {
            queue.add(stamps.truncate(table.target(), sourceTime));
            return;
        }
        UnaryOperator<Change> stamp = mirrors ? UnaryOperator.identity() : planned -> stamps.stamp(planned, sourceTime);
        Change mapped = shape.filtered() ? filter.map(table, change, stamp) : stamp.apply(table.map(change));
        if (mapped != null) {
            queue.add(mapped);
        }
    }

    void renameTable(TableName from, TableName to) {
        if (!rules.share(from).equals(rules.share(to))) {
            refuseInSharedTable(from, "a new name");
        }
        screened(each -> each.renameTable(from, to));
        shapes.remove(from);
        shapes.remove(to);
        if (rules.includes(from) && rules.includes(to)) {
            origins.remove(rules.share(from));
            queue.add(new Step.RenameTable(rules.name(from), rules.name(to)));
        }
    }

    void renameColumn(TableName table, String from, String to) {
        refuseInSharedTable(table, "a new name for its column " + from);
        screened(each -> each.renameColumn(table, from, to));
        shapes.remove(table);
        if (rules.includes(table)) {
            queue.add(new Step.RenameColumn(rules.name(table), rules.column(table, from), rules.column(table, to)));
        }
    }

    boolean cascade(Cascade cascade, long sourceTime) {
        Optional<Cascade> mapped = cascades.map(cascade);
        mapped.ifPresent(found -> queue.add(stamps.stamp(found, cascades.targets(), sourceTime)));
        return mapped.isPresent();
    }

    /** Returns the table's plan, and announces a new shape to the writer. Returns null if the table is excluded. */
    private @Nullable Shape shape(Table table) {
        Shape known = shapes.get(table.name());
        if (known != null && known.plan().source().equals(table)) {
            return known;
        }
        if (!includes(table.name())) {
            return null;
        }
        rules.refuseCollision(origins, table.name());
        if (ruleCheck != null) {
            ruleCheck.checkLogTable(table);
        }
        screened(each -> each.admit(
                table,
                () -> existing(table.name(), List.of())
                        .map(found -> List.copyOf(found.types().keySet()))));
        TablePlan mapped = rules.map(table, this::targetTypes);
        if (ruleNotes != null) {
            ruleNotes.admit(mapped);
        }
        Shape shape = new Shape(mapped, filter.appliesTo(mapped));
        shapes.put(table.name(), shape);
        queue.add(new Step.Define(mapped.target(), table.name()));
        return shape;
    }

    private void screened(Consumer<LogScreen> step) {
        if (screen != null) {
            step.accept(screen);
        }
    }

    private Map<String, String> targetTypes(TableName table) {
        return lookUp.apply(table).map(TargetTable::baseTypes).orElse(Map.of());
    }

    private void refuseInSharedTable(TableName table, String what) {
        if (rules.includes(table) && !Tenancy.of(rules.share(table)).ownsTable()) {
            throw new NeedsAttentionException(
                    "The log gives %s %s. Its target table is shared through table.*.origin, so that cannot be followed.\nMake that change in the target, and replay the log without that record."
                            .formatted(table, what));
        }
    }
}

package io.copysync.target.schema;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.origin.Tenancy;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;
import io.copysync.target.schema.SchemaChange.Columns;
import io.copysync.target.schema.SchemaChange.PrimaryKey;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides a {@link SchemaChange} from a table's old shape, its new one, and what the target has. It is pure. */
public final class SchemaPlanner {
    /** A live source's table as a survey shows it, with what the rules make of it. */
    public record Surveyed(SourceTable source, TablePlan plan, ShapeRules rules) {}

    /**
     * What the target has.
     *
     * @param renamedAhead the new name, by the old, of each column whose rename has outlived a crash
     * @param keyAfterLoad whether the engine builds a primary key best after the first load
     */
    public record Found(Optional<TargetTable> table, Map<String, String> renamedAhead, boolean keyAfterLoad) {}

    private final Surveyed now;
    private final Table table;
    private final Map<String, String> renamedAhead;
    private final Map<String, String> renames = new LinkedHashMap<>();

    /** The target's table, once the renames so far are made. */
    private TargetTable present;

    private @Nullable String copyBecause;

    private SchemaPlanner(Surveyed now, TargetTable present, Map<String, String> renamedAhead) {
        this.now = now;
        this.table = now.plan().target();
        this.present = present;
        this.renamedAhead = renamedAhead;
        this.copyBecause = now.source().copyAgain();
    }

    /**
     * Plans the change to a shape that is announced between rows. No copy can follow it, so it discards nothing, and the
     * source announces renames by themselves.
     *
     * @param old null if it is not known
     */
    public static SchemaChange plan(@Nullable Table old, Table table, TableName source) {
        return fitting(table, source, loosened(old == null ? List.of() : old.required(), table), false, false);
    }

    /**
     * Plans the change to a live source's table, and whether it must be copied again.
     *
     * @param old null if the sync has not met the table before
     * @throws NeedsAttentionException if the key of a table that origins share has changed
     */
    public static SchemaChange plan(@Nullable TableState old, Surveyed now, Found found) {
        Table table = now.plan().target();
        TableName source = now.source().table().name();
        if (found.table().isEmpty()) {
            boolean keyLater = found.keyAfterLoad()
                    && Tenancy.of(table).ownsTable()
                    && !table.key().isEmpty();
            return fitting(table, source, List.of(), old != null, keyLater);
        }
        SchemaPlanner planner = new SchemaPlanner(now, found.table().get(), found.renamedAhead());
        return old == null || !old.isAdopted() ? planner.adopt() : planner.follow(old);
    }

    /** Stops as the adoption of a table would, if that generates a column which the source does not. */
    public static void refuseBlockedAdoption(Surveyed now, TargetTable found) {
        new SchemaPlanner(now, found, Map.of()).adopt().refuseIfBlocked(found);
    }

    private SchemaChange adopt() {
        List<String> recomputed = table.columns().stream()
                .filter(this::isComputedOnlyInTarget)
                .map(Column::name)
                .toList();
        return new SchemaChange(
                table,
                now.source().table().name(),
                Columns.inPlace(List.of(), recomputed),
                PrimaryKey.UNCHANGED,
                false,
                null,
                null);
    }

    private SchemaChange follow(TableState before) {
        TableState.Shape old = before.columns();
        boolean sameTable = before.id().equals(now.source().id());
        if (sameTable) {
            old = followRenames(old);
        } else {
            copyBecause = before.id().isEmpty() ? "it is synced again" : "another table has taken its name";
        }
        RuleChange ruleChange = new RuleChange(now.rules(), now.plan());
        old = ruleChange.renameColumns(old, this::rename);
        compareColumns(old);
        ruleChange.whyCopy(old).ifPresent(reason -> copyBecause = reason);
        List<ColumnMove> moves =
                sameTable ? ColumnMove.find(before.columns(), now, ruleChange, renames, present) : List.of();

        PrimaryKey key =
                isSameKey(old.key(), table.key()) ? new PrimaryKey(null, before.lacksKey()) : replaceKey(old.key());
        return new SchemaChange(
                table,
                now.source().table().name(),
                new Columns(
                        renames,
                        loosened(old.required(), table),
                        dropped(old),
                        recomputed(old),
                        moves,
                        OlderValues.plan(before, now, moves)),
                key,
                copyBecause != null || !before.flows(),
                copyBecause,
                ruleChange.refusalOfOldTypes(old, present).orElse(null));
    }

    private PrimaryKey replaceKey(List<String> old) {
        refuseNewKeyOfSharedTable();
        copyBecause = "its key has changed";
        TargetTable.Index key = present.primaryKey().orElse(null);
        // A primary key on other columns is the target's own, and stays.
        return key != null && !isSameKey(key.columns(), old)
                ? PrimaryKey.UNCHANGED
                : new PrimaryKey(
                        key == null ? null : key.constraint(), !table.key().isEmpty());
    }

    /** Returns the stored shape under the names that the source's renames give it. */
    private TableState.Shape followRenames(TableState.Shape old) {
        TableState.Shape renamed = old;
        TableName source = now.source().table().name();
        List<String> wanted = table.columnNames();
        for (Map.Entry<String, String> rename : now.source().renamedColumns().entrySet()) {
            String from = now.rules().column(source, rename.getKey());
            String to = now.rules().column(source, rename.getValue());
            if (from.equals(to) || !(wanted.contains(to) || wanted.contains(from))) {
                continue;
            }
            if (old.all().contains(from)
                    && !wanted.contains(from)
                    && Tenancy.of(table).ownsTable()
                    && rename(from, to)) {
                renamed = renamed.renaming(from, to);
            } else {
                copyBecause = "the column " + rename.getKey() + " is now called " + rename.getValue();
            }
        }
        return renamed;
    }

    /** Plans a rename, unless the column is missing or its new name is taken. Returns whether it did. */
    private boolean rename(String from, String to) {
        Set<String> columns = present.attributes().keySet();
        if (columns.contains(from) && !columns.contains(to)) {
            present = present.renaming(from, to);
        } else if (!to.equals(renamedAhead.get(from)) || !(columns.contains(to) || renamedAhead.containsKey(to))) {
            return false;
        }
        renames.put(from, to);
        return true;
    }

    private void compareColumns(TableState.Shape old) {
        for (String name : table.columnNames()) {
            boolean inTarget = present.attributes().containsKey(name);
            // Older rows stay equal only if the column is on both sides already, or is new on both.
            if (old.all().contains(name)
                    ? !inTarget
                    : inTarget || old.excluded().contains(name)) {
                copyBecause = "the target lacks the values of " + name;
            }
        }
        if (!table.keeping().columns().stream().map(Column::name).allMatch(old.all()::contains)) {
            copyBecause = "its keep or timestamps rule has changed";
        }
        if (copyBecause == null
                && old.keepsPast(table.keeping())
                && !dropped(old).isEmpty()) {
            // Only the drain before a copy carries the values that the log still has of such a column.
            copyBecause = "a column was dropped";
        }
    }

    private List<String> dropped(TableState.Shape old) {
        List<String> dropped = new ArrayList<>(old.all());
        dropped.removeAll(table.columnNames());
        dropped.removeAll(now.plan().excluded());
        return dropped;
    }

    private List<String> recomputed(TableState.Shape old) {
        return table.columns().stream()
                .filter(column -> !Objects.equals(old.generated().get(column.name()), column.generation())
                        || isComputedOnlyInTarget(column))
                .map(Column::name)
                .toList();
    }

    /** The target would discard the source's values. */
    private boolean isComputedOnlyInTarget(Column column) {
        TargetTable.Attribute attribute = present.attributes().get(column.name());
        return attribute != null
                && attribute.generated()
                && column.generation() == null
                && now.source().loggedGenerated().stream()
                        .flatMap(name -> now.plan().targetColumn(name).stream())
                        .noneMatch(generated -> generated.name().equals(column.name()));
    }

    private void refuseNewKeyOfSharedTable() {
        if (!Tenancy.of(table).ownsTable()) {
            throw new NeedsAttentionException(
                    "The key of %s is now %s, and other origins may share its target table under the old one.\nSend its rows to another table:  --set table.%1$s.rename=NAME"
                            .formatted(now.source().table().name(), table.key().isEmpty() ? "gone" : table.key()));
        }
    }

    /** A change that only creates the table, or makes its columns fit. */
    private static SchemaChange fitting(
            Table table, TableName source, List<String> loosened, boolean altersTypes, boolean lacksKey) {
        return new SchemaChange(
                table,
                source,
                Columns.inPlace(loosened, List.of()),
                new PrimaryKey(null, lacksKey),
                altersTypes,
                null,
                null);
    }

    private static List<String> loosened(List<String> required, Table table) {
        List<String> loosened = new ArrayList<>(required);
        loosened.removeAll(table.required());
        return loosened;
    }

    private static boolean isSameKey(List<String> one, List<String> other) {
        return Set.copyOf(one).equals(Set.copyOf(other));
    }
}

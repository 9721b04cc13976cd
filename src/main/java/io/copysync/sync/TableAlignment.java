package io.copysync.sync;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.drain.Drains;
import io.copysync.event.Column;
import io.copysync.event.Keep;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import io.copysync.state.Gaps;
import io.copysync.state.KeepingStore;
import io.copysync.state.StateTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.TargetTables;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.KeptValues;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.event.Level;

/** Alters one target table to fit its source table, and decides whether its rows must be copied again. */
final class TableAlignment {
    private final TargetSession session;
    private final TargetTables tables;
    private final ShapeRules rules;
    private final SourceTable source;
    private final TablePlan plan;
    private final Table table;
    private final TableState.Shape shape;
    private @Nullable String copyBecause;

    TableAlignment(TargetSession session, TargetTables tables, ShapeRules rules, SourceTable source, TablePlan plan) {
        this.session = session;
        this.tables = tables;
        this.rules = rules;
        this.source = source;
        this.table = plan.target();
        this.shape = TableState.Shape.of(plan);
        this.plan = plan;
        this.copyBecause = source.copyAgain();
    }

    /** Returns what is to be stored for the table, in the transaction that has altered it. */
    TableState align(@Nullable TableState before, Settings settings, Drains drains) throws SQLException {
        Optional<TargetTable> found = session.table(table.name());
        if (found.isEmpty()) {
            if (before != null) {
                // The new table may outlive a crash, and must not be taken for the one that had the rows.
                new TableStateStore(session).put(before.needsCopy("it was missing in the target"));
                new Gaps(session).forget(table.share());
                followTypes();
            }
            boolean keyLater = table.keeping().origin() == null
                    && !table.key().isEmpty()
                    && session.dialect().has(Dialect.Trait.KEY_AFTER_LOAD);
            define(List.of(), !keyLater, TableState.OwnRows.REMOVE);
            return TableState.firstCopy(source, plan, TableState.OwnRows.REMOVE, keyLater);
        }
        if (before == null || before.ownRows() == TableState.OwnRows.UNKNOWN) {
            TableState.OwnRows ownRows = TableAdoption.decide(session, table, found.get(), settings);
            define(List.of(), true, ownRows);
            return TableState.firstCopy(source, plan, ownRows, false);
        }
        TableState.Shape old = before.columns();
        if (before.id().equals(source.id())) {
            old = renameColumns(old);
        } else {
            copyBecause = before.id().isEmpty() ? "it is synced again" : "another table has taken its name";
        }
        RuleChange ruleChange = new RuleChange(rules, plan);
        old = ruleChange.renameColumns(old, tables);
        TargetTable present = old.equals(before.columns())
                ? found.get()
                : session.table(table.name()).orElseThrow();
        compareColumns(old, present);
        if (!old.all()
                .containsAll(
                        table.keeping().columns().stream().map(Column::name).toList())) {
            copyBecause = "its keep or timestamps rule has changed";
        }
        boolean keepsPast = Drains.keepsPast(old, table.keeping());
        if (keepsPast
                && old.all().stream()
                        .anyMatch(name ->
                                !shape.all().contains(name) && !shape.excluded().contains(name))) {
            // Only a drain carries the values that the log still has of such a column.
            copyBecause = requireNonNullElse(copyBecause, "a column was dropped");
        }
        ruleChange.whyCopy(old).ifPresent(reason -> copyBecause = reason);
        boolean lacksKey = before.lacksKey();
        if (!Set.copyOf(old.key()).equals(Set.copyOf(table.key()))) {
            if (table.keeping().origin() != null) {
                throw new NeedsAttentionException(
                        "The key of %s is now %s, and other origins may share its target table under the old one.\nSend its rows to another table:  --set table.%1$s.rename=NAME"
                                .formatted(source.table().name(), table.key()));
            }
            copyBecause = "its key has changed";
            lacksKey = dropKey(old, present);
        }
        List<String> loosened = new ArrayList<>(old.required());
        loosened.removeAll(shape.required());
        if (copyBecause != null || !before.flows()) {
            followTypes();
        }
        ruleChange.refuseOldTypes(old, present);
        define(loosened, true, before.ownRows());
        if (keepsPast) {
            openGapIfLogLacks(before);
        }
        TableState now = before.with(old, before.fingerprint());
        if (copyBecause != null || !(now.flows() || now.isCopying())) {
            now = now.needsDrainAndCopy(requireNonNullElse(copyBecause, "it is no longer pending"));
        }
        if (now.isCopying() && !(drains.include(plan, old) && before.id().equals(source.id()))) {
            now = now.needsCopy(now.phase().detail());
        }
        return now.surveyed(source, plan, lacksKey);
    }

    private void openGapIfLogLacks(TableState before) throws SQLException {
        String why = source.logLacks();
        if (!before.id().equals(source.id())) {
            why = before.id().isEmpty() ? "it was not synced for a time" : "another table has taken its name";
        } else if (before.isPending()) {
            why = "it was pending";
        }
        if (why != null) {
            new Gaps(session).open(table.share(), null, why);
        }
    }

    private void define(List<String> loosened, boolean withKey, TableState.OwnRows ownRows) throws SQLException {
        tables.masks()
                .follow(
                        plan,
                        ownRows == TableState.OwnRows.REMOVE && table.keeping().keep() == Keep.CURRENT);
        tables.define(table, source.table().name(), loosened, withKey);
    }

    /** Repeats the source's changes to the table's types. Any such change makes the source ask for a new copy. */
    private void followTypes() throws SQLException {
        if (table.types().isEmpty()) {
            return;
        }
        UserTypes types = session.withoutSearchPath(() -> UserTypes.read(session.connection(), table.types()));
        // These are committed at once, so that the SQL in a refusal that follows can name a new type.
        session.schema().runApart(types.additions(session.connection(), true), Level.INFO);
        // Any table of any sync may use these types, and no copy restores kept rows or those of other origins.
        List<StateTable> syncs = new ArrayList<>(session.state().others(session.connection()));
        syncs.add(session.state());
        boolean allRowsAreCopied = true;
        for (StateTable sync : syncs) {
            allRowsAreCopied &= new KeepingStore(sync)
                    .read(session.connection()).values().stream()
                            .allMatch(entry -> entry.keep() == Keep.CURRENT && entry.origin() == null);
        }
        session.schema().run(types.alterations(allRowsAreCopied));
    }

    private TableState.Shape renameColumns(TableState.Shape old) throws SQLException {
        TableState.Shape renamed = old;
        TableName name = source.table().name();
        for (Map.Entry<String, String> rename : source.renamedColumns().entrySet()) {
            String from = rules.column(name, rename.getKey());
            String to = rules.column(name, rename.getValue());
            if (from.equals(to) || !(shape.all().contains(to) || shape.all().contains(from))) {
                continue;
            }
            if (old.all().contains(from)
                    && !shape.all().contains(from)
                    && table.keeping().origin() == null
                    && tables.renameColumn(table.name(), from, to)) {
                renamed = renamed.renaming(from, to);
            } else {
                copyBecause = "the column " + rename.getKey() + " is now called " + rename.getValue();
            }
        }
        return renamed;
    }

    private void compareColumns(TableState.Shape old, TargetTable present) {
        for (Column column : table.columns()) {
            String name = column.name();
            TargetTable.Attribute attribute = present.attributes().get(name);
            // Older rows stay equal only if the column is on both sides already, or is new on both.
            if (old.all().contains(name)
                    ? attribute == null
                    : attribute != null || old.excluded().contains(name)) {
                copyBecause = "the target lacks the values of " + name;
            }
            if (attribute != null
                    && attribute.generated()
                    && !Objects.equals(old.generated().get(name), column.generation())
                    && !Objects.equals(attribute.generation(), column.generation())) {
                throw new NeedsAttentionException(
                        ("The source computes %s.%s in another way now.\nRun on the target, and"
                                        + " copysync adds it again:  %s")
                                .formatted(table.name(), name, KeptValues.freeName(table, present, attribute)));
            }
        }
    }

    /** Drops a primary key that stood for the old key. Returns whether one is to be built for the new key. */
    private boolean dropKey(TableState.Shape old, TargetTable present) throws SQLException {
        Optional<TargetTable.Index> key = present.primaryKey();
        if (key.isPresent()) {
            if (!Set.copyOf(key.get().columns()).equals(Set.copyOf(old.key()))) {
                return false;
            }
            session.schema()
                    .run(List.of("ALTER TABLE " + Sql.quote(table.name()) + " DROP CONSTRAINT "
                            + Sql.quote(requireNonNull(key.get().constraint()))));
        }
        return !table.key().isEmpty();
    }
}

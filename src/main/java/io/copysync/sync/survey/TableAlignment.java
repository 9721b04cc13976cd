package io.copysync.sync.survey;

import static java.util.Objects.requireNonNullElse;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.drain.Drains;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.Drain;
import io.copysync.source.live.SourceTable;
import io.copysync.state.Gaps;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.ColumnConflict;
import io.copysync.target.schema.KeptValues;
import io.copysync.target.schema.SchemaChange;
import io.copysync.target.schema.SchemaPlanner;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Alters one target table to fit its source table, and works out the state that it has then. */
final class TableAlignment {
    private final TargetSession session;
    private final TargetTables tables;
    private final ShapeRules rules;
    private final SourceTable source;
    private final TablePlan plan;

    TableAlignment(TargetSession session, TargetTables tables, ShapeRules rules, SourceTable source, TablePlan plan) {
        this.session = session;
        this.tables = tables;
        this.rules = rules;
        this.source = source;
        this.plan = plan;
    }

    /** Returns what is to be stored for the table, in the transaction that has altered it. */
    TableState align(@Nullable TableState before, Settings settings, Drains drains) throws SQLException {
        Optional<TargetTable> found = session.table(plan.target().name());
        SchemaChange change = SchemaPlanner.plan(
                before,
                new SchemaPlanner.Surveyed(source, plan, rules),
                new SchemaPlanner.Found(
                        found, renamedAhead(before, found), session.dialect().has(Dialect.Trait.KEY_AFTER_LOAD)));
        if (found.isEmpty()) {
            TableState missing = before == null ? null : missing(before, drains);
            define(change, TableState.OwnRows.REMOVE);
            return missing != null && missing.phase().unreadLog().isPresent()
                    ? missing.surveyed(source, plan, change.key().lacking())
                    : TableState.firstCopy(
                            source,
                            plan,
                            TableState.OwnRows.REMOVE,
                            change.key().lacking());
        }
        if (before == null || !before.isAdopted()) {
            TableState.OwnRows ownRows = TableAdoption.decide(session, plan.target(), found.get(), settings);
            define(change, ownRows);
            return TableState.firstCopy(source, plan, ownRows, change.key().lacking());
        }
        try {
            alter(change, before.ownRows(), found.get());
        } catch (NeedsAttentionException stop) {
            if (ColumnConflict.in(stop).filter(ColumnConflict::discards).isPresent() && before.flows()) {
                // Its SQL may empty a column, and nothing would tell the next survey of that.
                session.rollback();
                new TableStateStore(session).put(before.needsCopy("a column could not take the source's values"));
                session.commit();
            }
            throw session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)
                    ? UndoneDdl.explain(stop, before.target().table(), change)
                    : stop;
        }
        TableState.Shape old = before.columns();
        for (Map.Entry<String, String> rename : change.columns().renames().entrySet()) {
            old = old.renaming(rename.getKey(), rename.getValue());
        }
        if (old.keepsPast(plan.target().keeping())) {
            openGapIfLogLacks(before, displacesKey(change, found.get()));
        }
        TableState now = before.with(old, before.fingerprint());
        if (change.copyBecause() != null || !(now.flows() || now.isCopying())) {
            now = now.needsDrainAndCopy(requireNonNullElse(change.copyBecause(), "it is no longer pending"));
        }
        if (now.isCopying() && !(drains.include(plan, old) && before.id().equals(source.id()))) {
            now = now.needsCopy(now.phase().detail());
        }
        return now.surveyed(source, plan, change.key().lacking());
    }

    /**
     * Stores that the table is to be made anew. That may outlive a crash, and must not be taken for the one that had the rows.
     * If the old one was moved aside, the new one goes on from its last state.
     */
    private TableState missing(TableState before, Drains drains) throws SQLException {
        boolean goesOn = before.id().equals(source.id())
                && before.ownRows() == TableState.OwnRows.REMOVE
                && drains.include(plan, before.columns());
        TableState missing =
                goesOn ? before.needsDrainAndCopy(TargetLosses.MISSING) : before.needsCopy(TargetLosses.MISSING);
        new TableStateStore(session).put(missing);
        new Gaps(session).forget(plan.target().share());
        return missing;
    }

    private void alter(SchemaChange change, TableState.OwnRows ownRows, TargetTable found) throws SQLException {
        try {
            define(change, ownRows);
        } catch (SQLException e) {
            if (!SqlErrors.blamesData(e)) {
                throw e;
            }
            throw ownRows == TableState.OwnRows.REMOVE && !KeptValues.areIn(plan.target())
                    ? ColumnConflict.ofOldRows(found, e)
                    : ColumnConflict.ofKeptRows(found, plan.source().name(), e);
        }
    }

    private void define(SchemaChange change, TableState.OwnRows ownRows) throws SQLException {
        boolean copyReplacesAll = ownRows == TableState.OwnRows.REMOVE
                && !plan.target().keeping().keep().keepsPast();
        tables.define(change, () -> tables.masks().follow(plan, change.columns().moves(), copyReplacesAll));
    }

    private void openGapIfLogLacks(TableState before, boolean keyIsDisplaced) throws SQLException {
        String why = source.logLacks();
        if (!before.id().equals(source.id())) {
            why = before.id().isEmpty() ? "it was not synced for a time" : "another table has taken its name";
        } else if (before.isPending()) {
            why = "it was pending";
        } else if (keyIsDisplaced) {
            why = Drain.DISPLACED_KEY;
        }
        if (why != null) {
            new Gaps(session).open(plan.target().share(), null, why);
        }
    }

    /** Whether the key now has a column in which the target's rows hold another's values, so that changes find the wrong rows. */
    private static boolean displacesKey(SchemaChange change, TargetTable found) {
        return change.columns().moves().stream()
                .anyMatch(move -> change.table().key().contains(move.column())
                        && found.attributes().containsKey(move.column()));
    }

    /** Asks only about a table that lacks one of its stored columns. */
    private Map<String, String> renamedAhead(@Nullable TableState before, Optional<TargetTable> found)
            throws SQLException {
        return before == null
                        || found.isEmpty()
                        || found.get()
                                .attributes()
                                .keySet()
                                .containsAll(before.columns().all())
                ? Map.of()
                : session.schema().renamedAhead(found.get().name());
    }
}

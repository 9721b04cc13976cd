package io.copysync.sync.survey;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.copysync.config.Settings;
import io.copysync.drain.Drains;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.origin.Tenancy;
import io.copysync.origin.move.ShardMove;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.snapshot.TableBinding;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.state.Gaps;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.Rename;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.schema.UserTypes;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Brings the target's tables, and their stored states, in line with one survey of the source. */
public final class TableReconciler {
    private static final Logger LOG = LoggerFactory.getLogger(TableReconciler.class);
    private static final int NEW_TABLES_PER_COMMIT = 25;

    private final Settings settings;
    private final ShapeRules rules;
    private final TargetSession session;
    private final TargetTables tables;
    private final TableStateStore store;
    private final Drains drains;
    private final Map<TableShare, TableState> states;
    /** The tables that this has created many at a time, which fit their plans already. */
    private final Set<TableShare> created = new HashSet<>();

    private int uncommitted;

    /** Takes the stored states by target name, and keeps that map up to date. */
    public TableReconciler(
            Settings settings,
            ShapeRules rules,
            TargetSession session,
            TargetTables tables,
            Drains drains,
            Map<TableShare, TableState> states) {
        this.drains = drains;
        this.settings = settings;
        this.rules = rules;
        this.session = session;
        this.tables = tables;
        this.store = new TableStateStore(session);
        this.states = states;
    }

    /**
     * Returns the tables that can be synced now.
     *
     * @param plans one for each table of the survey, in its order
     * @param busy the tables that a running copy is loading, and the departed ones. They are left alone
     */
    public List<TableBinding> reconcile(LiveSource.Survey survey, List<TablePlan> plans, Set<TableShare> busy) {
        Set<TableShare> wanted =
                plans.stream().map(plan -> plan.target().share()).collect(toSet());
        Set<TableShare> known = Set.copyOf(states.keySet());
        Map<String, TableState> byId = new HashMap<>();
        states.values().forEach(table -> byId.put(table.id(), table));
        List<TableBinding> bindings = new ArrayList<>();
        session.run("Cannot prepare the tables in the target", () -> {
            if (states.isEmpty()) {
                createPlainTables(survey, plans);
            }
            List<Integer> order = order(plans, i -> {
                TableState same = byId.get(survey.tables().get(i).id());
                return known.contains(plans.get(i).target().share())
                        || (same != null && !wanted.contains(same.target()));
            });
            session.withPrefetched(
                    plans.stream().map(plan -> plan.target().name()).collect(toSet()), () -> {
                        storeLosses(plans, busy).forEach(table -> byId.put(table.id(), table));
                        ConflictingTables conflicts = new ConflictingTables(session);
                        for (int i : order) {
                            SourceTable source = survey.tables().get(i);
                            TablePlan plan = plans.get(i);
                            TableState same = byId.get(source.id());
                            if (!busy.isEmpty() && same == null && isNewWithTypes(plan)) {
                                continue;
                            }
                            if (!busy.contains(plan.target().share())
                                    && (same == null || !busy.contains(same.target()))) {
                                // A name that stays in use keeps its table, with the views and grants that hang on it.
                                TableState former = same == null ? formerShard(source, plan, busy) : same;
                                TableState renamed = former == null || wanted.contains(former.target()) ? null : former;
                                conflicts.attempt(() -> bindings.add(bind(source, plan, renamed)));
                            }
                        }
                        conflicts.refuseAny();
                    });
            Set<TableShare> settled = new HashSet<>(busy);
            bindings.forEach(table -> settled.add(table.share()));
            storePending(survey.pending(), settled);
            Map<String, TablePlan> surveyed = new HashMap<>();
            order.forEach(i -> surveyed.put(survey.tables().get(i).id(), plans.get(i)));
            unbindOthers(settled, wanted, surveyed, busy);
            tables.masks().sweepLeftovers(rules, states);
            session.schema().renamesAreFinal();
        });
        List<TableShare> added = bindings.stream()
                .map(TableBinding::share)
                .filter(name -> !known.contains(name))
                .toList();
        if (!added.isEmpty()) {
            LOG.info("Prepared {} in the target: {}", Quantities.count(added.size(), "table"), Quantities.names(added));
        }
        return bindings;
    }

    /** The target's new name, by the old, of each table that the source has renamed, where no name on the way is in use. */
    public Map<TableName, TableName> renamed(LiveSource.Survey catalog) {
        Map<String, TableName> names = catalog.tables().stream()
                .collect(
                        toMap(SourceTable::id, table -> rules.name(table.table().name())));
        Set<TableName> inUse = new HashSet<>(names.values());
        return states.values().stream()
                .filter(table -> names.containsKey(table.id()))
                .map(table -> new Rename.OfTable(table.target().table(), requireNonNull(names.get(table.id()))))
                .filter(rename -> !inUse.contains(rename.from())
                        && (rename.halfway().equals(rename.to()) || !inUse.contains(rename.halfway())))
                .collect(toMap(Rename.OfTable::from, Rename.OfTable::to, (first, second) -> first));
    }

    /** The target's tables whose names have passed to other tables in the source. */
    public Set<TableName> replaced(LiveSource.Survey catalog) {
        Set<TableName> replaced = new HashSet<>();
        for (SourceTable table : catalog.tables()) {
            TableState known = states.get(rules.share(table.table().name()));
            if (known != null && known.isAdopted() && !known.id().equals(table.id())) {
                replaced.add(known.target().table());
            }
        }
        return replaced;
    }

    /**
     * The places of the plans, with known tables first, since they bring a changed type up to date before a new table uses
     * it. A parent goes before its heirs, whose inherited columns can only be altered through it.
     */
    private List<Integer> order(List<TablePlan> plans, IntPredicate isKnown) throws SQLException {
        Map<TableName, Integer> ancestors = session.catalog().ancestorCounts();
        Comparator<Integer> knownFirst = Comparator.comparing(i -> !isKnown.test(i));
        return IntStream.range(0, plans.size())
                .boxed()
                .sorted(knownFirst.thenComparing(
                        i -> ancestors.getOrDefault(plans.get(i).target().name(), 0)))
                .toList();
    }

    /**
     * Such a table waits for a running copy to end, as its own copy must anyway. The tables being copied may be the only
     * ones that can bring its types up to date.
     */
    private boolean isNewWithTypes(TablePlan plan) {
        TableState known = states.get(plan.target().share());
        return (known == null || !known.isAdopted()) && !plan.target().types().isEmpty();
    }

    /** A shard that was gone for a while has no id any more, so its name tells which rows are its own. */
    private @Nullable TableState formerShard(SourceTable source, TablePlan plan, Set<TableShare> busy) {
        TableState known = states.get(plan.target().share());
        if (Tenancy.of(plan.target()).ownsTable() || (known != null && known.isAdopted())) {
            return null;
        }
        return states.values().stream()
                .filter(table -> table.isAdopted()
                        && table.source().equals(source.table().name())
                        && !busy.contains(table.target()))
                .findFirst()
                .orElse(null);
    }

    /** They are committed at once, since a stop for one table would roll them back, and its SQL may remove their traces. */
    private List<TableState> storeLosses(List<TablePlan> plans, Set<TableShare> busy) throws SQLException {
        List<TableState> lost = new TargetLosses(session, tables.footprints(), plans)
                .among(states.values().stream()
                        .filter(table -> !busy.contains(table.target()))
                        .toList());
        for (TableState table : lost) {
            store(table);
        }
        if (!lost.isEmpty()) {
            commit();
        }
        return lost;
    }

    private void moveShard(TableName source, Table table, @Nullable TableState old) throws SQLException {
        if (old == null) {
            return;
        }
        Optional<ShardMove.Moved> moved = new ShardMove(session, tables, old, source, table).run();
        if (moved.isPresent()) {
            store(moved.get().state());

            if (moved.get().leavesRows()) {
                store(old.leftBehindBy(source));
            } else {
                remove(old);
            }
        }
    }

    private TableBinding bind(SourceTable source, TablePlan plan, @Nullable TableState renamed) {
        TableShare name = plan.target().share();
        boolean sharesCommit = renamed == null && !states.containsKey(name) && isPlain(plan);
        try {
            if (created.contains(name)) {
                return binding(source, plan, requireNonNull(states.get(name)));
            }
            if (!sharesCommit && uncommitted > 0) {
                commit();
            }
            if (!Tenancy.of(plan.target()).ownsTable()) {
                moveShard(source.table().name(), plan.target(), renamed);
            }
            if (renamed != null) {
                createSchemaOfTypes(plan.target());
            }
            TableState before = states.get(name);
            TableState moved = renamed != null
                            && Tenancy.of(plan.target()).ownsTable()
                            && Tenancy.of(renamed.target()).ownsTable()
                            && tables.rename(renamed.target().table(), name.table())
                    ? renamed
                    : null;
            TableState now = new TableAlignment(session, tables, rules, source, plan)
                    .align(moved == null ? before : moved, settings, drains);
            // Altering the table may commit, so the old state stays until the new one can be stored with its removal.
            if (moved != null) {
                new Gaps(session).rename(moved.target(), name);
                remove(moved);
            }
            // Altering many tables in one transaction could exhaust the server's locks.
            if (store(now) && (!sharesCommit || ++uncommitted == NEW_TABLES_PER_COMMIT)) {
                commit();
            }
            return binding(source, plan, now);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot prepare " + name + " in the target", e);
        }
    }

    /** Types are created by another session, which would not see a schema that the table's move has created. */
    private void createSchemaOfTypes(Table table) throws SQLException {
        String schema = table.name().schema();
        if (table.types().stream().anyMatch(type -> type.schema().equals(schema))
                && !session.catalog().hasSchema(schema)) {
            session.schema().runApart(List.of(UserTypes.createSchema(schema)), Level.INFO);
        }
    }

    private TableBinding binding(SourceTable source, TablePlan plan, TableState state) throws SQLException {
        List<String> types = source.binaryTypes();
        return new TableBinding(
                source,
                plan,
                state,
                types != null && !plan.needsText() && tables.takesBinary(plan.target(), plan.binaryTypes(types)));
    }

    private void createPlainTables(LiveSource.Survey survey, List<TablePlan> plans) throws SQLException {
        Set<TableName> present = session.catalog().relations();
        Map<TablePlan, SourceTable> missing = new LinkedHashMap<>();
        for (int i = 0; i < plans.size(); i++) {
            if (isPlain(plans.get(i)) && !present.contains(plans.get(i).target().name())) {
                missing.put(plans.get(i), survey.tables().get(i));
            }
        }
        new FirstTables(session).create(missing).forEach(state -> {
            states.put(state.target(), state);
            created.add(state.target());
        });
    }

    /** Whether taking up a new table alters no other, and needs no second session, which would wait for this one. */
    private boolean isPlain(TablePlan plan) {
        return session.dialect().has(Dialect.Trait.INDEXES_AFTER_LOAD)
                && plan.target().types().isEmpty()
                && plan.target().keeping().mirrors()
                && rules.masks().isEmpty();
    }

    private void commit() throws SQLException {
        session.commit();
        uncommitted = 0;
    }

    private void storePending(Map<TableName, String> pending, Set<TableShare> settled) throws SQLException {
        for (Map.Entry<TableName, String> table : pending.entrySet()) {
            TableShare name = rules.share(table.getKey());
            if (settled.add(name)) {
                TableState known = states.get(name);
                store(
                        known == null
                                ? TableState.neverSynced(name, table.getKey(), table.getValue())
                                : known.pending(table.getValue()));
                LOG.warn("Pending: {}", table.getValue());
                if (known != null && known.isAdopted()) {
                    new Gaps(session).open(name, null, "it was pending");
                }
            }
        }
    }

    /**
     * The next stream skips every table that has no binding, so no such table may keep its position. That includes one
     * whose name has passed to a table that is being copied.
     */
    private void unbindOthers(
            Set<TableShare> settled, Set<TableShare> wanted, Map<String, TablePlan> surveyed, Set<TableShare> busy)
            throws SQLException {
        List<TableName> gone = new ArrayList<>();
        for (TableState table : List.copyOf(states.values())) {
            if (settled.contains(table.target()) || table.isGone()) {
                continue;
            }
            TablePlan elsewhere = surveyed.get(table.id());
            if (!table.isAdopted()) {
                remove(table);
            } else if (wanted.contains(table.target())) {
                store(table.gone().needsCopy("another table has taken its name"));
            } else if (elsewhere != null && busy.contains(elsewhere.target().share())) {
                // It keeps its id, so that a later survey can still tell whose rows it holds.
                store(table.needsCopy("its new name is in use"));
            } else {
                store(
                        elsewhere == null
                                ? table.gone()
                                : table.leftBehindBy(elsewhere.source().name()));
                gone.add(table.source());
            }
        }
        if (!gone.isEmpty()) {
            LOG.info("Dropped or no longer included, and left as it is in the target: {}", Quantities.names(gone));
        }
    }

    /** Returns whether the state differs from the stored one. */
    private boolean store(TableState table) throws SQLException {
        boolean changed = !table.equals(states.put(table.target(), table));
        if (changed) {
            store.put(table);
        }
        return changed;
    }

    private void remove(TableState table) throws SQLException {
        store.remove(table.target());
        states.remove(table.target());
    }
}

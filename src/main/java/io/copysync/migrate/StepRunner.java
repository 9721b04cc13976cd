package io.copysync.migrate;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.CopySyncException;
import io.copysync.event.TableName;
import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.SchemaDiff.Verb;
import io.copysync.migrate.postgres.NewKeywords;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.ReplacedObjects;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs one step of a {@link SchemaDiff} in a transaction of its own, together with its entry in the ledger. */
final class StepRunner {
    private static final Logger LOG = LoggerFactory.getLogger(StepRunner.class);

    /** Building one of these plans or runs the expressions of its table, or its own. */
    private static final Set<Kind> EVALUATED = EnumSet.of(
            Kind.TABLE,
            Kind.PARTITION,
            Kind.COLUMN,
            Kind.KEY,
            Kind.INDEX,
            Kind.UNIQUE,
            Kind.NOT_NULL,
            Kind.CHECK,
            Kind.FOREIGN_KEY);

    static final String SETTINGS = "SET LOCAL check_function_bodies = off; SET LOCAL client_min_messages = warning";

    private final TargetSession session;
    private final SchemaDiff diff;
    private final ObjectLedger ledger;
    private final boolean rehearsing;

    StepRunner(TargetSession session, SchemaDiff diff) {
        this(session, diff, false);
    }

    private StepRunner(TargetSession session, SchemaDiff diff, boolean rehearsing) {
        this.rehearsing = rehearsing;
        this.session = session;
        this.diff = diff;
        this.ledger = new ObjectLedger(session);
    }

    /** A runner that takes each step under a savepoint, and leaves the session's transaction open. */
    static StepRunner rehearsing(TargetSession session, SchemaDiff diff) {
        return new StepRunner(session, diff, true);
    }

    /** Returns why the target has refused the step, if it has. A lost connection and the like are thrown. */
    Optional<SQLException> run(Step step) {
        return run(step, () -> {});
    }

    /** Runs {@code first} and then the step in one transaction, and returns why the target has refused, if it has. */
    Optional<SQLException> run(Step step, StateSession.Action first) {
        SchemaObject object = step.object();
        String alter = object.alter();
        if (step.replacesType()) {
            return attempt(step, () -> replaceType(step));
        }
        if (step.verb() == Verb.CHANGE && alter != null && object.kind() != Kind.PARTITION) {
            Optional<SQLException> failure = attempt(step, () -> {
                if (object.kind() == Kind.COLUMN) {
                    dropDependents(step.id(), YieldingObjects.ALL);
                }
                build(step, alter);
            });
            if (failure.isEmpty() || object.kind() == Kind.COLUMN) {
                return failure;
            }
        }
        return attempt(step, () -> {
            first.run();
            if (step.verb() != Verb.CREATE) {
                drop(step);
            }
            if (step.verb() == Verb.DROP) {
                ledger.remove(step.id());
            } else {
                build(step, object.create());
            }
        });
    }

    /** Whether a step only creates a table or sequence, and makes no setting that would reach a later step. */
    static boolean mayShareTransaction(Step step) {
        return step.verb() == Verb.CREATE
                && step.stored() == null
                && (step.kind() == Kind.TABLE || step.id().startsWith("sequence "))
                && step.object().create().startsWith("CREATE ");
    }

    /** Takes steps that {@link #mayShareTransaction} in one. Returns false, with none taken, if the target refuses any. */
    boolean runTogether(List<Step> steps) {
        List<TableName> tables = steps.stream()
                .filter(step ->
                        step.id().equals(SchemaObject.tableId(step.object().table())))
                .map(step -> requireNonNull(step.object().table()))
                .toList();
        return attempt(steps.get(0), () -> {
                    execute(steps.stream().map(step -> step.object().create()).collect(joining("\n")));
                    Footprints.recordCreation(session, tables);
                    recordNew(steps);
                })
                .isEmpty();
    }

    /**
     * Builds small tables' new keys and indexes in one transaction. Returns false, with none built, if one needs more than its
     * own statement, if a table is in use, or if the target refuses any.
     */
    boolean indexTogether(List<Step> steps) {
        if (!steps.stream()
                .allMatch(
                        step -> step.stored() == null && !step.object().create().startsWith("SET "))) {
            return false;
        }
        try {
            session.run(
                    "Cannot build indexes in the target",
                    () -> session.runUsersDdl(true, () -> {
                        // Nobody must queue for long behind a request for a lock, or behind the other tables' locks.
                        session.execute(SETTINGS + "; SET LOCAL lock_timeout = 50");
                        execute(steps.stream()
                                .map(step -> step.object().create())
                                .collect(joining(";\n")));
                        recordNew(steps);
                    }));
            return true;
        } catch (CopySyncException e) {
            LOG.debug("Building {} indexes one by one", steps.size(), e);
            return false;
        }
    }

    /** Runs a statement that prepares a step, and returns why the target has refused it, if it has. */
    Optional<SQLException> alter(Step step, String sql) {
        return attempt(step, () -> execute(sql));
    }

    /** Drops an object and keeps its entry, so that it counts as missing and is built again. */
    Optional<SQLException> dropForNow(Step step, StateSession.Action first) {
        return attempt(step, () -> {
            first.run();
            drop(step);
            if (!diff.target().has(step.id())) {
                ledger.remove(step.id());
            }
        });
    }

    /** Drops the views and triggers that keep a column's type from being changed. They count as missing afterwards. */
    Optional<SQLException> makeWayFor(Step step) {
        return attempt(step, () -> dropDependents(step.id(), YieldingObjects.CODE));
    }

    /**
     * Runs SQL that alters or drops columns of one table. The objects that depend on them count as missing afterwards,
     * and so do the comments and grants of the table's columns, which only the ledger knows.
     */
    Optional<SQLException> alterColumns(List<SchemaObject> columns, String sql) {
        return attempt(new Step(Verb.CHANGE, columns.get(0), null), () -> {
            String table = requireNonNull(columns.get(0).parent());
            Set<String> withHeirs = new HashSet<>(diff.target().dependents(session.connection(), table));
            withHeirs.add(table);
            for (SchemaObject column : columns) {
                dropDependents(column.id(), YieldingObjects.ALL);
            }
            execute(sql);
            for (ObjectLedger.Entry entry : diff.ledger().values()) {
                if (withHeirs.contains(entry.parent()) && entry.id().contains(".COLUMN ")) {
                    ledger.remove(entry.id());
                }
            }
        });
    }

    /**
     * Frees the names of a type and of those that hold it, so that the source's can be created. The old ones keep their
     * columns until the sync converts those, and count as gone from the source.
     */
    Optional<SQLException> moveAside(Step step) {
        return attempt(step, () -> {
            List<String> ids = new ArrayList<>(List.of(step.id()));
            ids.addAll(TypeReplacement.holders(session.connection(), step.object()));
            for (String id : ids) {
                ObjectLedger.Entry entry = diff.ledger().get(id);
                if (entry != null && !entry.adopted()) {
                    dropDependents(id, YieldingObjects.ALL);
                    String type = TypeReplacement.name(id);
                    ReplacedObjects.Aside aside = ReplacedObjects.type(session.connection(), type);
                    execute(aside.sql());
                    ledger.put(entry.renamed(type, aside.name()));
                }
            }
        });
    }

    /** Gives an enum the labels that it lacks. It may still differ afterwards. */
    Optional<SQLException> addLabels(Step step) {
        return attempt(step, () -> execute(Objects.toString(step.object().alter(), "")));
    }

    /** Runs SQL as {@link io.copysync.target.SchemaStrategy#alter} does. */
    void execute(String printed) throws SQLException {
        if (printed.isEmpty()) {
            return;
        }
        String sql = NewKeywords.quoted(printed);
        LOG.debug("In the target: {}", sql);
        if (session.dialect().has(Dialect.Trait.ONLINE_INDEX_BUILDS) && sql.startsWith("CREATE INDEX ")) {
            // An index that YugabyteDB builds inside a transaction block misses the rows that are written meanwhile.
            session.schema().alterOutsideTransaction(sql);
        } else {
            String statement = sql.contains(";") ? Sql.asOneStatement(sql) : sql;
            OwnerLoan.around(session, sql, () -> session.schema().alter(statement));
        }
    }

    private void recordNew(List<Step> steps) throws SQLException {
        ledger.putAll(steps.stream()
                .map(step -> ObjectLedger.Entry.of(step.object(), null, false))
                .toList());
    }

    private void drop(Step step) throws SQLException {
        dropDependents(
                step.id(),
                YieldingObjects.isRoutine(step.id()) ? YieldingObjects.ALL : YieldingObjects.CODE_AND_DEFAULTS);
        execute(step.dropSql());
    }

    /** A holder that still differs from the source's is left alone, since its values would be read as another type's. */
    private void replaceType(Step step) throws SQLException {
        List<Step> steps = new ArrayList<>(List.of(step));
        for (String id : TypeReplacement.holders(session.connection(), step.object())) {
            diff.equalInBoth(id)
                    .ifPresent(holder -> steps.add(
                            new Step(Verb.CHANGE, holder, diff.ledger().get(id))));
        }
        for (Step each : steps) {
            dropDependents(each.id(), YieldingObjects.ALL);
        }
        List<SchemaObject> types = steps.stream().map(Step::object).toList();
        execute(String.join(
                ";\n",
                TypeReplacement.statements(
                        session.connection(), types, diff.ledger().keySet())));
        for (Step each : steps) {
            recordBuilt(each);
        }
    }

    private void dropDependents(String id, YieldingObjects which) throws SQLException {
        for (String statement : which.drops(session.connection(), diff, id)) {
            execute(statement);
        }
    }

    private void build(Step step, String sql) throws SQLException {
        execute(sql);
        recordBuilt(step);
    }

    private void recordBuilt(Step step) throws SQLException {
        TableName table = step.object().table();
        // A partition's object names the root of its tree as its table.
        if (step.verb() == Verb.CREATE && table != null && step.id().equals(SchemaObject.tableId(table))) {
            Footprints.recordCreation(session, List.of(table));
        }
        ObjectLedger.Entry stored = step.stored();
        boolean adopted = step.verb() == Verb.CHANGE && (stored == null || stored.adopted());
        ledger.put(ObjectLedger.Entry.of(step.object(), null, adopted));
        if (stored != null) {
            // Its comment and grants have gone with the object that it replaces.
            for (ObjectLedger.Entry child : diff.ledger().values()) {
                if (step.id().equals(child.parent()) && !diff.target().has(child.id())) {
                    ledger.remove(child.id());
                }
            }
        }
    }

    private Optional<SQLException> attempt(Step step, StateSession.Action action) {
        try {
            StateSession.Action build =
                    () -> session.runUsersDdl(EVALUATED.contains(step.object().kind()), () -> {
                        session.execute(SETTINGS);
                        action.run();
                    });
            if (rehearsing) {
                return session.transaction().attempt(build, e -> !SqlErrors.isKnownToPass(e));
            }
            // An engine that commits each statement by itself cannot undo a step, and has no table locks to wait for.
            if (session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)) {
                session.schema().changeExclusively(step.object().table(), build);
            } else {
                build.run();
            }
            session.commit();
            return Optional.empty();
        } catch (SQLException e) {
            // Two builds can deadlock. The loser is tried again with the other failures.
            if (rehearsing || (SqlErrors.isKnownToPass(e) && !SqlErrors.state(e).equals("40P01"))) {
                throw SqlErrors.explain("Cannot build the " + step.id() + " in the target", e);
            }
            return Optional.of(e);
        } finally {
            if (!rehearsing) {
                session.rollback();
            }
        }
    }
}

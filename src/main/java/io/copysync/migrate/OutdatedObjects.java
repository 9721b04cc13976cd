package io.copysync.migrate;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.event.UserType;
import io.copysync.hook.RunHook.Tables;
import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.SchemaDiff.Verb;
import io.copysync.postgres.SqlErrors;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.UserTypes;
import io.copysync.target.tables.TypeAlterations;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What the sync has built and the source has replaced, where the source's rows cannot wait for the cutover to remove it. */
final class OutdatedObjects {
    private static final String DOING = "Cannot read the target's types";

    /** No two types, tables or sequences of a schema can have one name. */
    private static final Pattern SHARED_NAME = Pattern.compile("(?:type|table|sequence) (.*)", Pattern.DOTALL);

    private final TargetSession session;
    private final SchemaDiff diff;
    private final Tables tables;
    private final StepRunner runner;

    /** The types that the synced tables use, by id. */
    private final Map<String, UserType> used = new HashMap<>();

    OutdatedObjects(TargetSession session, SchemaDiff diff, Tables tables) {
        this.session = session;
        this.diff = diff;
        this.tables = tables;
        this.runner = new StepRunner(session, diff);
        tables.plans().forEach(plan -> plan.target().types().forEach(type -> used.put("type " + type.name(), type)));
    }

    /** Frees each name that the source has passed to another kind of object, as from an enum to a table. Returns whether it did. */
    boolean freeNames() {
        Set<String> needed = diff.steps().stream()
                .filter(step -> step.verb() == Verb.CREATE)
                .flatMap(step -> sharedName(step).stream())
                .collect(toSet());
        boolean any = false;
        for (Step step : diff.steps()) {
            any |= step.verb() == Verb.DROP
                    && sharedName(step).filter(needed::contains).isPresent()
                    && freeName(step);
        }
        return any;
    }

    /**
     * Frees each sequence whose name the source has passed to another table's, before its old table takes it along to another
     * schema. Returns whether it did.
     */
    boolean releaseSequences() {
        boolean any = false;
        for (Step step : tables.renamed().isEmpty() ? List.<Step>of() : diff.steps()) {
            any |= step.followsSource()
                    && step.dropSql().endsWith(" OWNED BY NONE")
                    && runner.run(SchemaDiff.dropOf(requireNonNull(step.stored())))
                            .isEmpty();
        }
        return any;
    }

    /** Alters or removes the types and tables that cannot take the source's rows as they are. Returns whether it did. */
    boolean makeWay() {
        boolean any = false;
        for (Step step : diff.steps()) {
            // A running copy needs its types as they are.
            any |= step.replacesType()
                    && step.followsSource()
                    && used.containsKey(step.id())
                    && tables.busy().isEmpty()
                    && followType(step);
        }
        PartitionSteps partitions = new PartitionSteps(session, diff, tables.states());
        for (TableName table : tables.replaced()) {
            any |= !isBusy(table) && partitions.dropIfPartitionedOtherwise(table);
        }
        return any;
    }

    /** Drops the composites that have stood in for tables' row types, where no column has them any more. */
    void dropStandIns() {
        used.forEach((id, type) -> {
            if (type instanceof UserType.Composite
                    && diff.target().has(id)
                    && !diff.ledger().containsKey(id)
                    && id.matches("(?s).*_rowtype\"?")) {
                session.run(
                        DOING,
                        () -> session.transaction()
                                .attempt(
                                        () -> session.execute("DROP TYPE " + type.name()),
                                        e -> !SqlErrors.isKnownToPass(e)));
            }
        });
    }

    /**
     * A type is only moved aside, since columns that the source has dropped may still have it. A table that seems to be
     * gone may be about to be renamed.
     */
    private boolean freeName(Step drop) {
        if (requireNonNull(drop.stored()).adopted()) {
            return false;
        }
        if (drop.id().startsWith("type ")) {
            return runner.moveAside(drop).isEmpty();
        }
        TableName table = drop.object().table();
        return tables.renamed().isEmpty()
                && (table == null || !isBusy(table))
                && runner.run(drop).isEmpty();
    }

    /**
     * Alters a composite, or moves aside a type that was made anew with another kind or base. The source's change has every
     * table that used the type copied again. A change in the target alone does not, and so is left to stop the sync.
     */
    private boolean followType(Step step) {
        UserType type = requireNonNull(used.get(step.id()));
        UserTypes found = session.call(DOING, () -> session.catalog().types(List.of(type)));
        if (found.areMadeAnew()) {
            return runner.moveAside(step).isEmpty();
        }
        List<String> statements = type instanceof UserType.Composite
                ? session.call(DOING, () -> TypeAlterations.plan(session, found))
                : List.of();
        return !statements.isEmpty()
                && runner.alter(step, String.join("; ", statements)).isEmpty();
    }

    private boolean isBusy(TableName table) {
        return tables.busy().contains(TableShare.whole(table));
    }

    private static Optional<String> sharedName(Step step) {
        return Optional.of(SHARED_NAME.matcher(step.id()))
                .filter(Matcher::matches)
                .map(id -> id.group(1));
    }
}

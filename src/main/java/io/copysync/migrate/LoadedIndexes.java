package io.copysync.migrate;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.copysync.event.TableName;
import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.SchemaDiff.Verb;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.snapshot.AfterLoad;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/** Builds each table's keys and indexes as soon as it is loaded. The snapshot is newer than their description, so its rows satisfy them. */
final class LoadedIndexes implements AfterLoad {
    private final Dialect dialect;
    private final boolean buildsKeys;
    private final ParallelBuilds builds;
    private final Supplier<SchemaDiff> latest;

    LoadedIndexes(Dialect dialect, boolean buildsKeys, ParallelBuilds builds, Supplier<SchemaDiff> latest) {
        this.dialect = dialect;
        this.buildsKeys = buildsKeys;
        this.builds = builds;
        this.latest = latest;
    }

    @Override
    public boolean readsTables() {
        return MigrationCheck.isPostgres(dialect);
    }

    @Override
    public boolean buildsKeys() {
        return buildsKeys;
    }

    @Override
    public void loaded(TableName table) {
        // An online build would keep the other copies from their DDL, so it waits until the stream has caught up.
        if (!dialect.has(Dialect.Trait.ONLINE_INDEX_BUILDS)) {
            SchemaDiff diff = latest.get();
            builds.start(indexesOf(List.of(table), diff), diff);
        }
    }

    @Override
    public void loadedSmall(TargetSession worker, List<TableName> loaded) {
        SchemaDiff diff = latest.get();
        List<Step> indexes = indexesOf(loaded, diff);
        if (!new StepRunner(worker, diff).indexTogether(indexes)) {
            builds.start(indexes, diff);
        }
    }

    /** A column that is yet to get the source's type would give an index's expressions another meaning. */
    private static List<Step> indexesOf(List<TableName> loaded, SchemaDiff diff) {
        Set<TableName> tables = new HashSet<>(loaded);
        List<Step> steps = diff.steps().stream()
                .filter(step -> tables.contains(step.object().table()))
                .toList();
        Set<TableName> toRetype = steps.stream()
                .filter(step -> step.verb() == Verb.CHANGE && step.kind() == Kind.COLUMN)
                .map(step -> requireNonNull(step.object().table()))
                .collect(toSet());
        return steps.stream()
                .filter(step -> step.verb() == Verb.CREATE)
                .filter(step -> step.kind() == Kind.KEY
                        || ((step.kind() == Kind.UNIQUE || step.kind() == Kind.INDEX)
                                && !toRetype.contains(step.object().table())))
                .sorted(Comparator.comparing(Step::kind))
                .toList();
    }
}

package io.copysync.migrate;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.hook.RunHook;
import io.copysync.migrate.postgres.SourceDump;
import io.copysync.postgres.Connections;
import io.copysync.snapshot.AfterLoad;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Lets a {@link SchemaFollower} take part in a run, where {@code target.objects} asks for more than keys. */
public final class MigrationHook implements RunHook {
    private final Scope scope;
    private final SourceDump dump;
    private @Nullable SchemaFollower follower;
    private Set<TableName> renamed = Set.of();

    public MigrationHook(Scope scope, SourceDump dump) {
        this.scope = scope;
        this.dump = dump;
    }

    /** The run must have started. */
    public SchemaFollower follower() {
        return requireNonNull(follower);
    }

    @Override
    public List<Finding> admit() {
        return MigrationCheck.check(scope.session(), scope.rules());
    }

    @Override
    public Finding leftBehind(Finding warning) {
        return MigrationCheck.leftBehind(warning, scope.session().settings());
    }

    @Override
    public void started() {
        follower = new SchemaFollower(scope, dump);
        follower.dropFiringTriggers();
    }

    @Override
    public boolean wantsRound() {
        return follower().isOutdated();
    }

    @Override
    public void beforeTypeRenames(Map<String, String> newNames, Tables tables) {
        follower().expectTypeRenames(newNames, tables);
    }

    @Override
    public boolean beforeTables(Tables tables) {
        renamed = tables.renamed().keySet();
        return !follower().prepare(tables);
    }

    /** What belongs to a renamed table could not be prepared under its old name. */
    @Override
    public boolean afterTables(Set<TableName> toRename) {
        return toRename.size() < renamed.size()
                || follower().dropMisplacedColumns()
                || follower().retriesPartitions();
    }

    @Override
    public Optional<AfterLoad> afterLoad() {
        return Optional.of(follower().afterLoad());
    }

    /** An object may be built once the stream has passed the position at which it was described. */
    @Override
    public Goal beforeStream() {
        follower().buildKeys();
        if (!follower().hasWork()) {
            return Goal.NONE;
        }
        return follower().takeRedescribed() ? Goal.NEW : Goal.ANY;
    }

    @Override
    public void caughtUp() {
        if (follower().hasWork()) {
            follower().build();
        }
    }

    @Override
    public boolean cures(NeedsAttentionException failure) {
        return follower().removeCauseOf(failure);
    }

    @Override
    public void close() {
        Connections.discard(follower);
    }
}

package io.copysync.hook;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.snapshot.AfterLoad;
import io.copysync.state.TableState;
import io.copysync.target.Resources;
import io.copysync.target.TargetSession;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * A feature's part in one run of a live sync. The run calls these methods on its own thread, in the order in which they stand
 * here. Those from {@link #beforeTypeRenames} on are called in each round.
 */
public interface RunHook extends AutoCloseable {
    /** What a run lends its hooks. */
    record Scope(
            TargetSession session,
            Resources resources,
            ShapeRules rules,
            Consumer<Finding> warn,
            BooleanSupplier stopping) {}

    /**
     * The tables of a survey.
     *
     * @param states by target name. A hook that marks a table for another copy does so here and in the target
     * @param busy those that a running copy is loading
     * @param renamed the new name, by the old, of each table that the sync is about to rename
     * @param replaced those whose names have passed to other tables in the source
     * @param isCurrent asks the source whether its tables are still as the survey saw them
     */
    record Tables(
            List<TablePlan> plans,
            Map<TableShare, TableState> states,
            Set<TableShare> busy,
            Map<TableName, TableName> renamed,
            Set<TableName> replaced,
            BooleanSupplier isCurrent) {}

    /** Whether a hook waits for the stream to catch up. */
    enum Goal {
        NONE,
        /** A position that the stream is already heading for will do. */
        ANY,
        /** The stream must pass the source's present position. */
        NEW
    }

    /** The run has reached the target, and holds nothing yet. This may wait, or throw {@link SyncEnded}. */
    default void connected() {}

    /** The run holds the sync's name, and has changed nothing. A blocking finding stops it. This may throw {@link SyncEnded}. */
    default List<Finding> admit() {
        return List.of();
    }

    /** Rewords a warning about data that the source's log lacks. */
    default Finding leftBehind(Finding warning) {
        return warning;
    }

    /** The source keeps its log for the sync, and the target has the sync's state. */
    default void started() {}

    /** SQL conditions that call for another round while they hold in the target. They must work under any search path. */
    default List<String> wakeConditions() {
        return List.of();
    }

    /** Whether something else calls for another round. Another thread asks this every second. */
    default boolean wantsRound() {
        return false;
    }

    /** Whether the run is to end, so that the next one starts. It is asked after a wake-up, while no copy is running. */
    default boolean endsRun() {
        return false;
    }

    /** The target's types are about to get these new names, by their old ones. */
    default void beforeTypeRenames(Map<String, String> newNames, Tables tables) {}

    /** The target's tables are about to be fitted to a survey. Returns whether the survey must be repeated first. */
    default boolean beforeTables(Tables tables) {
        return false;
    }

    /**
     * The tables have been fitted. Returns whether the survey must be repeated.
     *
     * @param toRename the tables that could not be renamed yet
     */
    default boolean afterTables(Set<TableName> toRename) {
        return false;
    }

    /** What is to follow the load of each table. The first hook that has anything decides. */
    default Optional<AfterLoad> afterLoad() {
        return Optional.empty();
    }

    /** A stream is about to start, and no copy is running. */
    default Goal beforeStream() {
        return Goal.NONE;
    }

    /** The stream has passed its goal, and nobody has been told yet. */
    default void caughtUp() {}

    /** The round has failed. Returns whether the hook has removed the cause, so that another round may succeed. */
    default boolean cures(NeedsAttentionException failure) {
        return false;
    }

    @Override
    default void close() {}
}

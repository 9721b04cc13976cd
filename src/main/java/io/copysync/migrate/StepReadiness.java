package io.copysync.migrate;

import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.SchemaDiff.Verb;
import io.copysync.migrate.schema.SchemaObject.Kind;
import java.util.EnumSet;
import java.util.Set;

/**
 * Decides when a step may be taken, so that no object rejects or changes a row that the source has accepted.
 *
 * @param firing whether triggers and foreign keys fire for the sync's writes
 * @param subjectToPolicies whether row security applies to the target's role
 * @param built whether the first build has ended
 */
record StepReadiness(boolean firing, boolean subjectToPolicies, boolean built) {
    /** What rows need before they can arrive. */
    private static final Set<Kind> HOLD_ROWS = EnumSet.of(Kind.STRUCTURE, Kind.TABLE, Kind.PARTITION);

    /** Dropping these loses data or needs that to be gone. */
    private static final Set<Kind> DROPPED_LAST = EnumSet.of(Kind.STRUCTURE, Kind.TABLE, Kind.COLUMN);

    /** The old form of these could reject a row that the source's new form accepts. */
    private static final Set<Kind> REJECT_ROWS = EnumSet.of(Kind.PARTITION, Kind.KEY, Kind.UNIQUE, Kind.CHECK);

    /** Building these reads a whole table. */
    static final Set<Kind> SCAN = EnumSet.of(Kind.KEY, Kind.INDEX, Kind.UNIQUE, Kind.NOT_NULL, Kind.CHECK);

    /** Whether an object of this kind would act on synced rows. */
    boolean disturbsSync(Kind kind) {
        return kind == Kind.AT_CUTOVER
                || (firing && (kind == Kind.TRIGGER || kind == Kind.FOREIGN_KEY))
                || (subjectToPolicies && kind == Kind.ROW_SECURITY);
    }

    boolean waitsForCutover(Step step) {
        if (step.verb() == Verb.DROP) {
            return DROPPED_LAST.contains(step.kind());
        }
        boolean madeWay = step.verb() == Verb.CREATE && step.stored() != null;
        return disturbsSync(step.kind())
                || step.replacesType()
                || (built && !madeWay && (step.kind() == Kind.CODE || step.kind() == Kind.TRIGGER));
    }

    /** Whether the step is taken before the next row is written. The others wait until the stream has caught up. */
    boolean comesBeforeRows(Step step) {
        return switch (step.verb()) {
            case DROP -> !waitsForCutover(step);
            case CHANGE -> REJECT_ROWS.contains(step.kind()) || isNeededByRows(step);
            // Before the first load, views go in with the functions that may need them.
            case CREATE -> HOLD_ROWS.contains(step.kind()) || (!built && step.kind() == Kind.CODE);
        };
    }

    /** A column names its extension's type by the new schema, and the sync writes to no unlogged table. */
    private static boolean isNeededByRows(Step step) {
        return step.followsSource()
                && (step.id().startsWith("extension ") || step.object().create().endsWith(" SET LOGGED"));
    }
}

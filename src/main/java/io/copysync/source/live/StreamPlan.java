package io.copysync.source.live;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What one stream is to deliver, for the tables of the last survey.
 *
 * @param from the checkpoint
 * @param positions by {@link SourceTable#id}: only commits after its position apply to a table. Changes to the other
 *     tables are skipped
 * @param binary whether the target takes every table's {@link SourceTable#binaryTypes}
 * @param goal end once this position has been committed to the intake and the catalog still fits; null to go on
 * @param drains by id, for those tables among {@code positions} whose changes do not go straight to the intake
 * @param watchesCatalog whether the stream ends for any change to the catalog, and not only for one that affects a change in it
 * @param early whether a large transaction may be passed on before its commit is read. The intake then learns the commit's time
 *     only after the changes, and must discard them if the stream ends as {@link Ending.Overtaken}
 */
public record StreamPlan(
        String from,
        Map<String, String> positions,
        boolean binary,
        Map<String, String> notes,
        @Nullable String goal,
        Map<String, Drain> drains,
        boolean watchesCatalog,
        boolean early) {
    public StreamPlan(
            String from,
            Map<String, String> positions,
            boolean binary,
            Map<String, String> notes,
            @Nullable String goal) {
        this(from, positions, binary, notes, goal, Map.of(), true, false);
    }

    public StreamPlan withoutGoal() {
        return new StreamPlan(from, positions, binary, notes, null, drains, watchesCatalog, early);
    }
}

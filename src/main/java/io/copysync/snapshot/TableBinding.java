package io.copysync.snapshot;

import io.copysync.event.TableShare;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;

/**
 * A source table of the current survey, bound to its plan and to its stored state.
 *
 * @param binary whether the target takes its values in the source's binary forms
 */
public record TableBinding(SourceTable source, TablePlan plan, TableState state, boolean binary) {
    /** Where its rows are in the target. */
    public TableShare share() {
        return state.target();
    }

    public TableBinding in(TableState next) {
        return new TableBinding(source, plan, next, binary);
    }
}

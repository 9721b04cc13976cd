package io.copysync.snapshot;

import io.copysync.event.TableName;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableState;

/**
 * A source table of the current survey, bound to its plan and to its stored state.
 *
 * @param binary whether the target takes its values in the source's binary forms
 */
public record TableBinding(SourceTable source, TablePlan plan, TableState state, boolean binary) {
    /** The table's name in the target. */
    public TableName name() {
        return state.target();
    }

    public TableBinding in(TableState next) {
        return new TableBinding(source, plan, next, binary);
    }
}

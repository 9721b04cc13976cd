package io.copysync.sync.survey;

import io.copysync.snapshot.TableBinding;
import io.copysync.source.live.LiveSource;
import io.copysync.state.Checkpoints;
import io.copysync.state.TableState;
import io.copysync.target.tables.TargetTables;
import java.util.List;

/**
 * Source and target at the start of a round, after the target has been fitted to the source.
 *
 * @param bindings the tables that can be synced, without those that a running copy is loading
 * @param departed the tables that are drained although the source has no such table to sync any more
 * @param states all that is stored about tables, pending and gone ones included
 */
public record Survey(
        LiveSource.Survey catalog,
        List<TableBinding> bindings,
        List<TableBinding> departed,
        List<TableState> states,
        TargetTables tables,
        Checkpoints checkpoints) {
    /** This survey, for a stream that follows another. */
    public Survey at(Checkpoints reached) {
        return new Survey(catalog, bindings, departed, states, tables, reached);
    }
}

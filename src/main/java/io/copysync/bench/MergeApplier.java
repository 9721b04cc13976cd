package io.copysync.bench;

import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.pipeline.Pipeline;
import io.copysync.postgres.Connections;
import io.copysync.target.wiring.Engines;
import java.util.List;

/** Writes through copysync's whole pipeline: mapping, folding, arrays or COPY, and the checkpoint. */
final class MergeApplier implements Applier {
    private final Scratch scratch;
    private final Table table;
    private final Pipeline pipeline;
    private int transactions;

    MergeApplier(Scratch scratch, Settings settings) {
        this.scratch = scratch;
        this.table = scratch.table();
        this.pipeline = Pipeline.open(
                settings, Engines.newResources().keepingStateIn(table.name().schema()));
        try {
            pipeline.table(table);
            commit();
            pipeline.flush();
        } catch (RuntimeException e) {
            Connections.discard(pipeline);
            throw e;
        }
    }

    @Override
    public void apply(List<ScriptStep> transaction) {
        for (ScriptStep step : transaction) {
            Row row = Row.of(scratch.values(step.id(), step.version()));
            pipeline.change(
                    switch (step.kind()) {
                        case INSERT -> new Change.Insert(table, row);
                        case UPDATE -> new Change.Update(table, null, row);
                        case DELETE -> new Change.Delete(table, row);
                    });
        }
        commit();
    }

    @Override
    public void finish() {
        pipeline.flush();
    }

    @Override
    public void close() {
        pipeline.close();
    }

    private void commit() {
        pipeline.commit(new Position("bench", String.valueOf(transactions++)));
    }
}

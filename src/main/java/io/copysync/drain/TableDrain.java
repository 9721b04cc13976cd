package io.copysync.drain;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.event.TableShare;
import io.copysync.pipeline.Pipeline;
import io.copysync.shape.ShapeRules;
import io.copysync.snapshot.TableBinding;
import io.copysync.source.live.Drain;
import io.copysync.state.Gaps;
import io.copysync.target.TargetSession;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;

/** Passes one table's logged rows to a pipeline in shapes that today's rules and the target take, and stores what is lost. */
public final class TableDrain implements Drain {
    private final TargetSession session;
    private final Pipeline pipeline;
    private final TableShare name;
    private final boolean departed;
    private final ShapeFitting fitting;
    private final Map<Table, FittedShape> shapes = new HashMap<>();
    private boolean hasGap;

    private TableDrain(
            TargetSession session, Pipeline pipeline, TableShare name, boolean departed, ShapeFitting fitting) {
        this.session = session;
        this.pipeline = pipeline;
        this.name = name;
        this.departed = departed;
        this.fitting = fitting;
    }

    /** Reads the target's table while the session is still the caller's, and returns what makes the drain for its pipeline. */
    public static Function<Pipeline, Drain> prepare(TargetSession session, TableBinding table, boolean departed) {
        Map<String, String> types =
                session.catalog().baseTypes(table.plan().target().name());
        return pipeline -> new TableDrain(
                session,
                pipeline,
                table.share(),
                departed,
                new ShapeFitting(new ShapeRules(session.settings()), pipeline.filter(), table, types));
    }

    @Override
    public boolean hasDeparted() {
        return departed;
    }

    @Override
    public boolean hides(String column) {
        return fitting.hides(column);
    }

    @Override
    public void change(Change change) {
        shapes.computeIfAbsent(change.table(), fitting::fit)
                .adapt(change, this::missed)
                .ifPresent(pipeline::change);
    }

    @Override
    public void missed(String why) {
        if (!hasGap) {
            hasGap = true;
            Instant from = pipeline.committedAt().orElse(null);
            pipeline.store(() -> new Gaps(session).open(name, from, why));
        }
    }
}

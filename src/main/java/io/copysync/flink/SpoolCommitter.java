package io.copysync.flink;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Table;
import io.copysync.pipeline.Meters;
import io.copysync.pipeline.Pipeline;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.postgres.Sql;
import io.copysync.source.LogIntake;
import io.copysync.state.Checkpoints;
import io.copysync.target.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Takes spooled changes through the pipeline into their table. It holds the sync's name while it is open. */
final class SpoolCommitter implements AutoCloseable {
    private static final String STREAM = "flink";
    private static final int CHUNKS_PER_VACUUM = 256;

    private final Table current;
    private final Target target;
    private final Pipeline pipeline;
    private final ChunkSpool spool;
    private final Map<Table, Table> fitted = new HashMap<>();
    private int removedChunks;

    SpoolCommitter(SinkTable table) {
        this.current = table.table();
        this.target = table.connect();
        this.pipeline = Pipeline.open(target, new Meters(target.settings(), null), Pipeline.Owner.NONE);
        try {
            this.spool = new ChunkSpool(target);
        } catch (RuntimeException e) {
            Connections.discard(pipeline);
            throw e;
        }
    }

    /** What the target has stored. There is a position once the table has been defined. */
    String position() {
        return pipeline.position(STREAM).orElseThrow();
    }

    /** Finds the target's position among those that a restored checkpoint knows, and stops if it is none of them. */
    int placeAmong(List<String> positions) {
        int place = pipeline.position(STREAM).map(positions::indexOf).orElse(-1);
        if (place < 0) {
            String state = target.state().table();
            String key = Sql.literal(Checkpoints.OFFSET + STREAM);
            throw new NeedsAttentionException(
                    """
                    The job was restored from a checkpoint that does not match the sink '%s' in the target. If the target \
                    has later checkpoints, their changes would be written twice. If it is another database or a backup, \
                    changes would be missing.
                    Restore the job from its latest checkpoint. To go on from this one anyway, run on the target:  \
                    DELETE FROM %s WHERE key = %s; INSERT INTO %2$s VALUES (%3$s, %4$s);""".formatted(target.name(), state, key, Sql.literal(positions.get(positions.size() - 1))));
        }
        return place;
    }

    /** Creates or alters the table, so that a job fails at its start if that cannot be done. It keeps the position. */
    void defineTable() {
        pipeline.table(fit(current));
        commit(pipeline.position(STREAM).orElseGet(() -> UUID.randomUUID().toString()));
    }

    /** Applies parts in one transaction, and then removes them from the spool. */
    void apply(List<SpoolPart> parts, String position) {
        spool.asCommitter(() -> {
            parts.forEach(this::send);
            commit(position);
        });
        parts.forEach(part -> remove(part.writer(), part.first(), part.end()));
    }

    List<String> writers() {
        return spool.writers();
    }

    /** Removes all chunks of a writer. */
    void discard(String writer) {
        remove(writer, 0, Long.MAX_VALUE);
    }

    @Override
    public void close() {
        Connections.discard(pipeline);
        spool.close();
        target.close();
    }

    private void send(SpoolPart part) {
        Table table = fit(part.shape().toTable());
        for (long number = part.first(); number < part.end(); number++) {
            ChunkFormat.read(spool.get(part, number), table, pipeline::committedAt, change -> {
                pipeline.change(change);
                // A history must not depend on where the checkpoints fall.
                pipeline.endVersion();
            });
        }
    }

    private void commit(String position) {
        pipeline.commit(new Position(STREAM, position));
        pipeline.flush();
    }

    private void remove(String writer, long first, long end) {
        removedChunks += spool.remove(writer, first, end);
        if (removedChunks >= CHUNKS_PER_VACUUM) {
            removedChunks = 0;
            spool.vacuum();
        }
    }

    /** Flink has only strings for types such as uuid, json and enums. Such a column of the target keeps its type. */
    private Table fit(Table table) {
        return fitted.computeIfAbsent(table, same -> {
            Map<String, String> types = pipeline.existing(table.name(), table.columnNames())
                    .map(LogIntake.Existing::types)
                    .orElse(Map.of());
            List<Column> columns = table.columns().stream()
                    .map(column -> {
                        String found = types.getOrDefault(column.name(), column.type());
                        boolean takesTargetsType = isText(column.type())
                                && !isText(found)
                                && pipeline.inputType(table.name(), column.name(), column)
                                        .isEmpty();
                        return takesTargetsType ? column.withType(found) : column;
                    })
                    .toList();
            return new Table(table.name(), columns, table.key());
        });
    }

    private static boolean isText(String type) {
        return PgType.parse(type).family() == Family.TEXT;
    }
}

package io.copysync.flink;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import io.copysync.postgres.CopyBuffer;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.LogicalTypeFamily;
import org.apache.flink.types.RowKind;

/** Encodes a changelog in the {@link ChunkFormat}. */
final class ChunkWriter {
    /** A retraction's other half is at most a few network buffers away, so one that has waited this long has none. */
    private static final int MAX_RETRACTIONS = 10_000;

    private record Field(String name, RowData.FieldGetter getter, UnaryOperator<Object> toValue, boolean inKey) {}

    private final Table table;
    private final boolean keyed;
    private final boolean carriesTimes;
    private final List<Field> fields = new ArrayList<>();
    private final CopyBuffer chunk = new CopyBuffer();
    private final CopyBuffer scratch = new CopyBuffer();

    /**
     * The deletes that stand for UPDATE_BEFORE records. One is dropped if its key gets a new row, so that an update stays an
     * update for the target's own columns, triggers and history.
     */
    private final Set<ByteBuffer> retractions = new LinkedHashSet<>();

    private long clock;

    ChunkWriter(SinkTable sink) {
        this.table = sink.table();
        this.keyed = !table.key().isEmpty();
        this.carriesTimes = sink.carriesTimes();
        for (String name : table.columnNames()) {
            LogicalType type = sink.type().getTypeAt(fields.size());
            // Flink often has a text as UTF-8 already.
            UnaryOperator<Object> toValue = type.is(LogicalTypeFamily.CHARACTER_STRING)
                    ? UnaryOperator.identity()
                    : FlinkType.of(type, name).toValue();
            fields.add(new Field(
                    name,
                    FlinkType.field(sink.type(), fields.size()),
                    toValue,
                    table.key().contains(name)));
        }
    }

    void add(RowData row) {
        RowKind kind = row.getRowKind();
        if (keyed && kind == RowKind.UPDATE_BEFORE) {
            if (retractions.size() >= MAX_RETRACTIONS) {
                deleteRetracted();
            }
            retractions.add(deletion(row));
            return;
        }
        if (!retractions.isEmpty() && !retractions.remove(deletion(row)) && kind == RowKind.UPDATE_AFTER) {
            // The update has changed the key, and the old row must make way before the new one comes.
            deleteRetracted();
        }
        noteTime();
        switch (kind) {
            case INSERT -> encode(ChunkFormat.INSERT, row, chunk);
            case UPDATE_AFTER -> encode(keyed ? ChunkFormat.UPDATE : ChunkFormat.INSERT, row, chunk);
            case UPDATE_BEFORE, DELETE -> encode(ChunkFormat.DELETE, row, chunk);
        }
    }

    /** Stops waiting for the other halves of updates. */
    void deleteRetracted() {
        for (ByteBuffer deletion : retractions) {
            noteTime();
            chunk.room(deletion.remaining()).put(deletion);
        }
        retractions.clear();
    }

    /** The record that deletes this row. It is the same for all rows with one key. */
    ByteBuffer deletion(RowData row) {
        scratch.cutTo(0);
        encode(ChunkFormat.DELETE, row, scratch);
        return ByteBuffer.wrap(Arrays.copyOf(scratch.array(), scratch.size()));
    }

    int size() {
        return chunk.size();
    }

    /** Returns the chunk, and starts the next. */
    byte[] take() {
        byte[] bytes = Arrays.copyOf(chunk.array(), chunk.size());
        chunk.cutTo(0);
        clock = 0;
        return bytes;
    }

    private void noteTime() {
        long now = carriesTimes ? System.currentTimeMillis() : 0;
        if (now != clock) {
            clock = now;
            chunk.room(1 + Long.BYTES).put(ChunkFormat.CLOCK).putLong(now);
        }
    }

    private void encode(byte kind, RowData row, CopyBuffer out) {
        if (row.getArity() != fields.size()) {
            throw new NeedsAttentionException("A row of " + table + " has " + row.getArity()
                    + " fields.\nGive the sink the row type of its stream.");
        }
        boolean keyOnly = keyed && kind == ChunkFormat.DELETE;
        out.room(1).put(kind);
        for (Field field : fields) {
            Object value = keyOnly && !field.inKey ? null : field.getter.getFieldOrNull(row);
            if (value == null && field.inKey) {
                throw new NeedsAttentionException("A row of " + table.name() + " has NULL in " + field.name
                        + ", which is part of its key.\nFilter such rows out in the job, or choose another key.");
            }
            ChunkFormat.write(value == null ? null : field.toValue.apply(value), out);
        }
    }
}

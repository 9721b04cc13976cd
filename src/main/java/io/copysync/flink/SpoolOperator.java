package io.copysync.flink;

import io.copysync.postgres.Connections;
import io.copysync.target.Target;
import java.util.UUID;
import org.apache.flink.streaming.api.operators.AbstractStreamOperator;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.table.data.RowData;

/**
 * Stores one task's changes in the spool, a chunk at a time. Before each barrier it tells the {@link CommitOperator}
 * which chunks those are, even if there are none. It has no state, so its parallelism may change freely.
 */
@SuppressWarnings("NullAway.Init") // Flink calls open() before anything but close().
final class SpoolOperator extends AbstractStreamOperator<String> implements OneInputStreamOperator<RowData, String> {
    private static final long serialVersionUID = 1L;
    private static final int CHUNK_BYTES = 1 << 20;

    /** Beyond this many chunks of a checkpoint, a task waits for the committer, or each checkpoint would outgrow the last. */
    private static final int CHUNKS_AHEAD = 32;

    private final SinkTable table;
    private transient String writer;
    private transient String secret;
    private transient ChunkWriter chunk;
    private transient Target target;
    private transient ChunkSpool spool;

    /** The first chunk of which the committer has not been told. */
    private transient long first;

    private transient long next;
    private transient boolean finished;

    SpoolOperator(SinkTable table) {
        this.table = table;
    }

    @Override
    public void open() {
        writer = UUID.randomUUID().toString();
        secret = ChunkSpool.newSecret();
        chunk = new ChunkWriter(table);
        target = table.connect();
        spool = new ChunkSpool(target);
    }

    @Override
    public void processElement(StreamRecord<RowData> element) {
        chunk.add(element.getValue());
        if (chunk.size() >= CHUNK_BYTES) {
            if (next - first >= CHUNKS_AHEAD) {
                spool.awaitCommitter();
            }
            store();
        }
    }

    @Override
    public void prepareSnapshotPreBarrier(long checkpoint) {
        if (!finished) {
            handOver();
        }
    }

    @Override
    public void finish() {
        handOver();
        finished = true;
    }

    /** Removes the chunks that no checkpoint can have, so that a job which keeps failing does not fill the target. */
    @Override
    public void close() throws Exception {
        if (next > first) {
            Connections.discard(() -> spool.remove(writer, first, next));
        }
        Connections.discard(spool);
        Connections.discard(target);
        super.close();
    }

    private void store() {
        spool.put(writer, secret, next++, chunk.take());
    }

    private void handOver() {
        chunk.deleteRetracted();
        if (chunk.size() > 0) {
            store();
        }
        SpoolPart part = new SpoolPart(writer, secret, first, next, SpoolPart.Shape.of(table.table()));
        first = next;
        output.collect(new StreamRecord<>(SpoolPart.FORMAT.write(part)));
    }
}

package io.copysync.pipeline;

/** Takes a pipeline's batches to the target, in their order. The pipeline's writer thread calls it. */
interface BatchApplier {
    /** Does work ahead, on the source's thread, while an earlier batch is being written. */
    default void prepare(Batch batch) {}

    /** Applies a batch, or starts to. */
    void apply(Batch batch) throws InterruptedException;

    /** After how many changes the next batch is best cut, if no limit comes first. Any thread may call this. */
    default int rowsWanted() {
        return Integer.MAX_VALUE;
    }

    /** Returns once every complete batch so far is durable. */
    default void drain() {}

    /** Makes a blocked write fail. Any thread may call this. */
    default void abort() {}

    /** Ends the threads and the connections that it has opened itself. */
    default void close() {}
}

package io.copysync.source.live;

/** Why a stream returned. */
public sealed interface Ending {
    record CaughtUp() implements Ending {}

    record Stopped() implements Ending {}

    /** The catalog differs from the last survey. */
    record SchemaChanged() implements Ending {}

    /** A transaction that was passed on {@linkplain StreamPlan#early early} has not been the next to commit. */
    record Overtaken() implements Ending {}

    /** The log holds changes to a table that cannot be applied for certain. */
    record CopyAgain(String tableId, String reason) implements Ending {}
}

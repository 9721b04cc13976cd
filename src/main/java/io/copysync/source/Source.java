package io.copysync.source;

/** A source of a program's own, which {@code CopySync.start} runs in a thread. */
@FunctionalInterface
public interface Source {
    /**
     * Gives the sink the changes that follow its {@link ChangeSink#position position}, and returns when there are no
     * more. Closing the sync interrupts the thread. Changes after the last commit are discarded.
     */
    void read(ChangeSink sink) throws Exception;
}

package io.copysync.bench;

import java.sql.SQLException;
import java.util.List;

/** Writes changes by one method on one connection. It is set up before the timing starts. */
interface Applier extends AutoCloseable {
    /** Writes the steps as one transaction. */
    void apply(List<ScriptStep> transaction) throws SQLException;

    /** Returns once all is committed. */
    default void finish() {}

    @Override
    void close() throws SQLException;
}

package io.copysync.bench;

import java.sql.SQLException;
import java.util.List;

/** One connection's way of writing. It is ready before the clock starts. */
interface Applier extends AutoCloseable {
    /** Writes the steps as one transaction. */
    void apply(List<Step> transaction) throws SQLException;

    /** Returns once all is committed. */
    default void finish() {}

    @Override
    void close() throws SQLException;
}

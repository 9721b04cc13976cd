package io.copysync.bench;

import java.util.List;
import java.sql.SQLException;
/** One connection's way of writing. It is ready before the clock starts. */
interface Applier extends AutoCloseable {
    /** Writes the steps as one transaction. */
    void apply(List<Step> transaction) throws SQLException;

    /** Returns once all is committed. */
    default void finish() {}

    @Override
    void close() throws SQLException;
}

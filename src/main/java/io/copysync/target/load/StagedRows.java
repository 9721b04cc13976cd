package io.copysync.target.load;

import io.copysync.target.encode.Field;
import java.sql.SQLException;
import java.util.List;

/**
 * One table's source rows while they are merged. The implementation is the merge's commit policy: it hands them out all
 * at once in the caller's transaction, or in pieces that it commits one by one. Conditions are about the table {@code t}.
 */
interface StagedRows extends AutoCloseable {
    /** Runs statements, given a stage or a condition. */
    interface Writer {
        void write(String sql) throws SQLException;
    }

    /** Stores these fields of the source's rows, and returns their number. Without this call, the source counts as empty. */
    long fill(SnapshotLoader.Load load, List<Field> fields) throws SQLException;

    /** Hands out conditions that together find those of the current rows whose keys the source lacks. */
    void forStaleKeys(String current, Writer condition) throws SQLException;

    /** Hands out stages that together have the source's rows. */
    void forEachStage(Writer stage) throws SQLException;

    /** Deletes those of the current rows that the table has more often than the source. */
    void removeSurplus(String current) throws SQLException;

    /** Inserts the rows that the source has more often than the table. */
    void addLacking() throws SQLException;

    @Override
    default void close() {}
}

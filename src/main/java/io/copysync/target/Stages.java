package io.copysync.target;

import java.sql.SQLException;
import java.util.List;
import java.util.UUID;

/**
 * A session's stages: the temp tables into which rows are copied for a join. Each is created once per shape and then
 * reused, since creating one per batch would bloat the catalog. Only the thread that has the session may call it.
 */
public interface Stages {
    /** What a stage is reused by. */
    record Shape(String purpose, String columns, String storage, String distribution) {
        public String creation(String name) {
            return "CREATE TEMP TABLE IF NOT EXISTS %s (%s)%s ON COMMIT DELETE ROWS%s"
                    .formatted(name, columns, storage, distribution);
        }
    }

    /** A name for a temp table that no other has. */
    static String newName() {
        return "pg_temp.copysync_" + UUID.randomUUID().toString().replace("-", "");
    }

    /**
     * Returns the name of an empty stage, which keeps its rows until the next call with the same arguments or the end
     * of the transaction.
     *
     * @param purpose tells apart stages of one shape that are needed at the same time
     * @param columns as CREATE TABLE lists them
     * @param joinedOn the columns that it will be joined on
     * @param rows about how many it will get
     */
    String empty(String purpose, String columns, List<String> joinedOn, long rows) throws SQLException;

    /** Announces a stage before the transaction that will ask for it. That may commit. */
    default void prepare(String purpose, String columns) throws SQLException {}

    /** Announces a stage that will get rows of several kilobytes. That may commit. */
    default void prepareWide(String purpose, String columns) throws SQLException {}

    /** Returns the failure, or one that has the transaction redone if a stage was at fault and can be replaced. */
    default SQLException explain(SQLException failure) {
        return failure;
    }

    /** Announces the stages that this sync's transactions have asked for without notice. */
    default void prepareMissed() throws SQLException {}

    /** Is called last in a transaction that is about to commit. */
    default void committing() throws SQLException {}

    /** Notes a rollback to a savepoint. */
    default void rolledBack() {}

    /** Notes the end of a transaction. */
    void ended(boolean committed);

    /** Drops all stages. */
    void drop() throws SQLException;
}

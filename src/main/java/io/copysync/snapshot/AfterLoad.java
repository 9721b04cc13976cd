package io.copysync.snapshot;

import io.copysync.event.TableName;
import io.copysync.target.TargetSession;
import java.util.List;

/** Work that can start on a table as soon as its rows are in the target, while other tables are still being copied. */
public interface AfterLoad {
    AfterLoad NOTHING = table -> {};

    /** Runs on a worker's thread once the table is durable, and must not block. */
    void loaded(TableName table);

    /** Like {@link #loaded}, for small tables that were copied together. It may do brief work on the worker's session. */
    default void loadedSmall(TargetSession session, List<TableName> tables) {
        tables.forEach(this::loaded);
    }

    /** Whether index builds will read each table right after its load. */
    default boolean readsTables() {
        return false;
    }

    /** Whether this builds the primary keys, so that the copy leaves them out. */
    default boolean buildsKeys() {
        return false;
    }
}

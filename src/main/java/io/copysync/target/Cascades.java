package io.copysync.target;

import io.copysync.event.Change;
import io.copysync.event.ForeignKey;
import java.sql.SQLException;
import java.util.List;

/** Carries out in the target what the source's foreign keys did without logging it. */
final class Cascades {
    private Cascades() {}

    /**
     * Called before the changes themselves are applied.
     *
     * @param changes deletes from one parent table, or a single update of it
     * @param keys all unlogged foreign keys, under the target's names
     */
    static void carryOut(Session session, Tables tables, List<Change> changes, List<ForeignKey> keys)
            throws SQLException {
        if (!keys.isEmpty()) {
            throw new SQLException("A change to " + changes.get(0).table().name() + " sets off a cascade.", "0A000");
        }
    }
}

package io.copysync.target.yugabyte;

import io.copysync.state.StateSession;
import java.sql.SQLException;

/**
 * A transaction has come to need DDL, on an engine where that must run alone. {@link DdlFirst#redoing} rolls the
 * transaction back, runs the DDL and starts again. Anywhere else this counts as a conflict, which a new run may pass.
 */
final class DdlNeeded extends SQLException {
    private static final long serialVersionUID = 1L;

    private final transient StateSession.Action ddl;

    DdlNeeded(StateSession.Action ddl) {
        super("A table must be created or altered, which this engine cannot do amid other writes.", "40001");
        this.ddl = ddl;
    }

    StateSession.Action ddl() {
        return ddl;
    }
}

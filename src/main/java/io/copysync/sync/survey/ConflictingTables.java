package io.copysync.sync.survey;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.ColumnConflict;
import java.util.ArrayList;
import java.util.List;

/** Lets a survey go on past tables whose columns need a fix, since one migration often changes a type in many tables. */
final class ConflictingTables {
    private final TargetSession session;
    private final List<NeedsAttentionException> stops = new ArrayList<>();

    ConflictingTables(TargetSession session) {
        this.session = session;
    }

    /** Fits one table. After a conflict, a failure of another kind may be its consequence, so the conflict is thrown instead. */
    void attempt(Runnable fitting) {
        try {
            fitting.run();
        } catch (CopySyncException e) {
            if (!(e instanceof NeedsAttentionException stop)
                    || ColumnConflict.in(stop).isEmpty()) {
                refuseAny();
                throw e;
            }
            session.rollback();
            stops.add(stop);
        }
    }

    /** Throws one stop with all fixes, if there is a conflict. */
    void refuseAny() {
        if (!stops.isEmpty()) {
            throw ColumnConflict.joinWithAllFixes(stops);
        }
    }
}

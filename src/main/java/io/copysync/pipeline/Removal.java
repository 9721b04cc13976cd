package io.copysync.pipeline;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.source.live.LiveSource;
import io.copysync.target.Checkpoints;
import io.copysync.target.DeadLetters;
import io.copysync.target.Resources;
import io.copysync.target.Session;
import io.copysync.target.Target;
import io.copysync.target.state.StateTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Removes what a sync made, in the source and in the target. It never touches users' tables. */
public final class Removal {
    private static final String DOING = "Cannot remove the sync's state from the target";

    private Removal() {}

    /** Returns a line for each thing removed. */
    public static List<String> drop(Settings settings) {
        try (Target target = Target.open(settings, Resources.NONE);
                Session session = target.session()) {
            Checkpoints.takeName(session, () -> false);
            Ledger ledger = new Ledger(session);
            List<String> removed = new ArrayList<>();
            if (!session.call(DOING, ledger::exists)) {
                return removed;
            }
            Optional<String> owned = session.call(DOING, ledger::source);
            if (owned.isPresent()) {
                try (LiveSource source = Sources.open(settings)) {
                    if (!source.identity().equals(owned.get())) {
                        throw new NeedsAttentionException(
                                ("This sync's source was %s, and source.url leads to %s.\nGive the"
                                                + " first one's URL or, if it is gone, run on the target:  DROP TABLE %s;")
                                        .formatted(
                                                owned.get(),
                                                source.identity(),
                                                target.state().table()));
                    }
                    removed.addAll(source.drop());
                }
            }
            new DeadLetters(session)
                    .drop()
                    .ifPresent(table -> removed.add("the dead letters in " + table + " in the target"));
            session.run(DOING, () -> target.state().drop(session.connection()));
            removed.add("the table " + StateTable.SCHEMA + "." + target.name() + " in the target");
            return removed;
        }
    }
}

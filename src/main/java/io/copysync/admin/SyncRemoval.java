package io.copysync.admin;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.source.live.LiveSource;
import io.copysync.source.wiring.LiveSources;
import io.copysync.state.SpoolTable;
import io.copysync.state.StateTable;
import io.copysync.state.TableStateStore;
import io.copysync.sync.status.RunningSync;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetters;
import io.copysync.target.wiring.Engines;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Removes what a sync made, in the source and in the target. It never touches users' tables. */
public final class SyncRemoval {
    private static final String DOING = "Cannot remove the sync's state from the target";

    private SyncRemoval() {}

    /** Returns a line for each thing removed. */
    public static List<String> drop(Settings settings) {
        return drop(settings, Engines.newResources());
    }

    /** Reaches the target through a program's resources. */
    public static List<String> drop(Settings settings, Resources resources) {
        try (Target target = Target.open(settings, resources);
                TargetSession session = target.session()) {
            session.takeName(() -> false);
            TableStateStore store = new TableStateStore(session);
            List<String> removed = new ArrayList<>();
            if (!session.call(DOING, store::exists)) {
                return removed;
            }
            if (RunningSync.beatsWithoutLock(session)) {
                throw new TransientException("The sync '" + target.name()
                        + "' is running, or was killed a moment ago.\nStop it, and run drop again.");
            }
            Optional<String> owned = session.call(DOING, store::source);
            if (owned.isPresent()) {
                try (LiveSource source = LiveSources.open(settings)) {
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
            session.run(
                    DOING,
                    () -> session.schema().change(() -> {
                        new SpoolTable(target.state()).drop(session.connection());
                        target.state().drop(session.connection());
                    }));
            removed.add("the table " + StateTable.SCHEMA + "." + target.name() + " in the target");
            return removed;
        }
    }
}

package io.copysync.upgrade;

import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.source.live.LiveSource;
import io.copysync.state.Checkpoints;
import io.copysync.state.Gaps;
import io.copysync.state.KeepingStore;
import io.copysync.state.StateSession;
import io.copysync.state.TablePhase;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Opens the state that release 0.2.0 left when it was killed while several writers shared its batches. Each of them stored
 * a position of its own, so the target may hold part of what follows the checkpoint. The tables are then copied again,
 * which writes only the differences. It works in the session's transaction.
 */
public final class SplitWritersUpgrade {
    private static final String LAYOUT = "writers";
    private static final String POSITIONS = Checkpoints.OFFSET + "writer/";
    private static final String REASON = "release 0.2.0 was stopped between its writers' commits";

    private SplitWritersUpgrade() {}

    public static boolean isNeeded(StateSession session) throws SQLException {
        return session.state().get(session.connection(), LAYOUT).isPresent();
    }

    public static void run(StateSession session, LiveSource source) throws SQLException {
        if (!isNeeded(session)) {
            return;
        }
        session.state().put(session.connection(), LAYOUT, null);
        TableStateStore store = new TableStateStore(session);
        // A commit that a killed writer still has on its way either comes before this, or fails the guard on its
        // position.
        Optional<String> furthest = Sql.strings(
                        session.connection(),
                        "DELETE FROM " + session.state().table()
                                + " WHERE strpos(key, ?) = 1 RETURNING ltrim(value, '=')",
                        POSITIONS)
                .stream()
                .max(source::compare);
        Optional<String> checkpoint = store.checkpoint();
        if (furthest.isEmpty() || checkpoint.isEmpty() || source.compare(furthest.get(), checkpoint.get()) <= 0) {
            return;
        }
        Map<TableShare, KeepingStore.Entry> kept = new KeepingStore(session.state()).read(session.connection());
        for (TableState table : store.tables().values()) {
            if (!(table.phase() instanceof TablePhase.Streaming streaming)) {
                continue;
            }
            KeepingStore.Entry entry = kept.get(table.target());
            if (entry == null || !entry.keep().keepsPast()) {
                store.put(table.needsCopy(REASON));
            } else {
                new Gaps(session).open(table.target(), null, REASON);
                String unread = Stream.of(streaming.position(), furthest.get())
                        .max(source::compare)
                        .orElseThrow();
                store.put(table.skipTo(unread).needsDrainAndCopy(REASON));
            }
        }
    }
}

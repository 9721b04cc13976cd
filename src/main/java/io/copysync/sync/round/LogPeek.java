package io.copysync.sync.round;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.source.Cascade;
import io.copysync.source.LogObserver;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StreamPlan;
import io.copysync.state.Checkpoints;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.sync.survey.SourceOwnership;
import io.copysync.sync.survey.Survey;
import io.copysync.target.TargetSession;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;

/** Reads the source's log after the checkpoint to learn what has been written. It applies and acknowledges nothing. */
public final class LogPeek implements LogObserver {
    private static final String SCHEMA = "the schema";

    private final Set<String> written = new ConcurrentSkipListSet<>();

    private LogPeek() {}

    /**
     * Names the tables that have changed since a catch-up.
     *
     * @param source one that has not been used yet
     * @param last the survey with which that catch-up ended
     */
    public static Set<String> writtenSince(Survey last, TargetSession session, LiveSource source) {
        Checkpoints checkpoints = session.readCheckpoints();
        String checkpoint = checkpoints.offset(LiveSource.STREAM).orElseThrow();
        String head = source.head();
        if (source.compare(head, checkpoint) <= 0) {
            return Set.of();
        }
        Collection<TableState> states = session.call(TableStateStore.READING, new TableStateStore(session)::tables)
                .values();
        LiveSource.Stored stored = SourceOwnership.stored(checkpoints, states);
        source.claim(stored);
        LogPeek peek = new LogPeek();
        peek.compare(last.catalog(), source.survey(stored));
        if (peek.written.isEmpty()) {
            Map<String, String> positions = new HashMap<>();
            states.forEach(
                    table -> table.phase().appliesAfter().ifPresent(position -> positions.put(table.id(), position)));
            Ending ending =
                    source.stream(new StreamPlan(checkpoint, positions, false, checkpoints.notes(), head), peek);
            if (!(ending instanceof Ending.CaughtUp)) {
                peek.written.add(SCHEMA);
            }
        }
        return peek.written;
    }

    private void compare(LiveSource.Survey before, LiveSource.Survey now) {
        Map<String, Table> known = new HashMap<>();
        before.tables().forEach(table -> known.put(table.id(), table.table()));
        for (SourceTable table : now.tables()) {
            if (!table.table().equals(known.remove(table.id())) || table.copyAgain() != null) {
                written.add(table.table().name().toString());
            }
        }
        known.values().forEach(table -> written.add(table.name().toString()));
        now.pending().keySet().stream()
                .filter(name -> !before.pending().containsKey(name))
                .forEach(name -> written.add(name.toString()));
    }

    @Override
    public void change(Change change) {
        written.add(change.table().name().toString());
    }

    @Override
    public boolean cascade(Cascade cascade) {
        cascade.reach().forEach(table -> written.add(table.toString()));
        return true;
    }

    @Override
    public boolean stopping() {
        return false;
    }
}

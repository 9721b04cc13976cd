package io.copysync.state;

import io.copysync.postgres.Sql;
import io.copysync.source.live.LiveSource;
import io.copysync.support.StoredFormat;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Stores a {@link WriterLayout}, and beside it the position that each writer commits with its rows. The sync's checkpoint
 * is what all writers have, so a writer's position may be ahead of it. Every method works in the session's transaction.
 */
public final class WriterPositions {
    static final String STREAMS = "writer/";

    private static final String LAYOUT = "writers";
    private static final String FENCED = "=";

    private final StateSession session;
    private final StateTable state;

    public WriterPositions(StateSession session) {
        this.session = session;
        this.state = session.state();
    }

    /** The positions of the writers of a stream that is running, or that has not ended cleanly. */
    public static List<String> in(Checkpoints checkpoints) {
        return checkpoints.streams().stream()
                .filter(stream -> stream.startsWith(STREAMS))
                .map(stream -> unmarked(checkpoints.offset(stream).orElseThrow()))
                .toList();
    }

    /** Starts all writers at the checkpoint. */
    public void open(WriterLayout layout, String checkpoint) throws SQLException {

        state.replace(session.connection(), LAYOUT, null, WriterLayout.FORMAT.write(layout));
        for (int writer = 0; writer < layout.writers(); writer++) {
            state.replace(session.connection(), Checkpoints.OFFSET + layout.stream(writer), null, checkpoint);
        }
    }

    /** The layout of a stream that is running, or that ended before its writers had met. */
    public Optional<WriterLayout> layout() throws SQLException {
        return state.get(session.connection(), LAYOUT, WriterLayout.FORMAT);
    }

    /**
     * Returns the position of each writer of a stream that has ended, or removes them all and returns none if no writer is
     * ahead of the checkpoint. A writer of a killed process may still have a commit on its way. So the positions are marked
     * first: that commit either lands before the mark, or fails the guard on its position.
     */
    public List<String> closeIfMet(Comparator<String> order) throws SQLException {
        Optional<WriterLayout> layout = layout();
        if (layout.isEmpty()) {
            return List.of();
        }
        Sql.update(
                session.connection(),
                "UPDATE " + state.table()
                        + " SET value = ?::text || value WHERE strpos(key, ?) = 1 AND strpos(value, ?) <> 1",
                FENCED,
                Checkpoints.OFFSET + STREAMS,
                FENCED);
        if (areApart(order)) {
            return positions(layout.get());
        }
        close();
        return List.of();
    }

    /** Whether a writer is ahead of the checkpoint, so that the target holds part of a source transaction. */
    public boolean areApart(Comparator<String> order) throws SQLException {
        Map<String, String> offsets = state.under(session.connection(), Checkpoints.OFFSET);
        return offsets.entrySet().stream()
                .filter(offset -> offset.getKey().startsWith(STREAMS))
                .anyMatch(offset -> order.compare(unmarked(offset.getValue()), offsets.get(LiveSource.STREAM)) > 0);
    }

    /** Removes the layout and the positions. */
    void close() throws SQLException {
        Sql.update(
                session.connection(),
                "DELETE FROM " + state.table() + " WHERE key = ? OR strpos(key, ?) = 1",
                LAYOUT,
                Checkpoints.OFFSET + STREAMS);
    }

    private List<String> positions(WriterLayout layout) throws SQLException {
        Map<String, String> offsets = state.under(session.connection(), Checkpoints.OFFSET);
        List<String> positions = new ArrayList<>();
        for (int writer = 0; writer < layout.writers(); writer++) {
            String position = offsets.get(layout.stream(writer));
            if (position == null) {
                throw StoredFormat.unreadable(state.place(LAYOUT));
            }
            positions.add(unmarked(position));
        }
        return positions;
    }

    private static String unmarked(String position) {
        return position.startsWith(FENCED) ? position.substring(FENCED.length()) : position;
    }
}

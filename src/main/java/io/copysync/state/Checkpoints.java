package io.copysync.state;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** A sync's offsets and its source's notes, as one writer has read or committed them. */
public final class Checkpoints {
    public static final String OFFSET = "offset/";
    public static final String NOTE = "note/";

    /** Starts the keys of the notes that hold a sync's rules. Unlike the others, they outlast the source's log. */
    public static final String RULES = "rules/";

    private final StateTable state;
    private final Map<String, String> offsets;
    private final Map<String, String> notes;

    private Checkpoints(StateTable state, Map<String, String> offsets, Map<String, String> notes) {
        this.state = state;
        this.offsets = new ConcurrentHashMap<>(offsets);
        this.notes = notes;
    }

    /** Reads them from a state table that exists. */
    public static Checkpoints read(Connection connection, StateTable state) throws SQLException {
        return new Checkpoints(state, state.under(connection, OFFSET), state.under(connection, NOTE));
    }

    /** The committed offset of a stream. Any thread may ask. */
    public Optional<String> offset(String stream) {
        return Optional.ofNullable(offsets.get(stream));
    }

    /** The streams that have a committed offset. */
    public Set<String> streams() {
        return Set.copyOf(offsets.keySet());
    }

    /** The notes as they were when they were read. */
    public Map<String, String> notes() {
        return notes;
    }

    /** Stores a note in the open transaction, or removes it if it is null. */
    public void remember(Connection connection, String key, @Nullable String note) throws SQLException {
        state.put(connection, NOTE + key, note);
    }

    /**
     * Stores new offsets and commits the connection's transaction. Each offset is guarded by the one that it replaces,
     * so that no batch is applied twice.
     */
    public void commit(Connection connection, Map<String, String> reached) throws SQLException {
        for (Map.Entry<String, String> offset : new TreeMap<>(reached).entrySet()) {
            state.replace(connection, OFFSET + offset.getKey(), offsets.get(offset.getKey()), offset.getValue());
        }
        connection.commit();
        offsets.putAll(reached);
    }
}

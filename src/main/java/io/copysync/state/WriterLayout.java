package io.copysync.state;

import io.copysync.support.StoredFormat;
import java.util.Map;
import java.util.UUID;

/**
 * How one stream spreads its changes over several writers. It is stored while they work, so that after a crash the next
 * run can tell which writer had which change, whatever {@code target.writers} says by then. The names of these
 * components are the stored format.
 *
 * @param token tells the positions of these writers from those of any other stream's
 * @param tables by the source's id for each table
 */
public record WriterLayout(String token, int writers, Map<String, Route> tables) {
    /** The version also stands for the hash of keys. */
    static final StoredFormat<WriterLayout> FORMAT = StoredFormat.of(WriterLayout.class, 1);

    /**
     * Where one table's changes go.
     *
     * @param writer takes all of them if no column is hashed
     * @param hashed the key columns whose values choose the writer, each with the kind of its values
     */
    public record Route(int writer, Map<String, String> hashed) {}

    public static WriterLayout of(int writers, Map<String, Route> tables) {
        return new WriterLayout(UUID.randomUUID().toString(), writers, tables);
    }

    /** The stream under which a writer stores its position. */
    public String stream(int writer) {
        return WriterPositions.STREAMS + token + "/" + writer;
    }
}

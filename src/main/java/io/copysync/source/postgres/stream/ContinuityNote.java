package io.copysync.source.postgres.stream;

import io.copysync.source.Intake;
import io.copysync.source.postgres.slot.Lsn;
import java.util.Map;
import java.util.Optional;

/**
 * What is stored with a checkpoint in order to recognize the log that it belongs to. It states that the publication has
 * no transaction between {@code lsn} and the checkpoint, except for one that commits at {@code lsn} with this timestamp.
 *
 * @param timeline the source's timeline, or {@link #UNKNOWN_TIMELINE}
 * @param timestamp microseconds since the year 2000, or {@link #NO_COMMIT} if no transaction has been read since
 */
public record ContinuityNote(long timeline, long lsn, long timestamp, String publication) {
    static final long UNKNOWN_TIMELINE = 0;
    static final long NO_COMMIT = 0;

    public static final String KEY = "postgresql/history";

    static Optional<ContinuityNote> in(Map<String, String> notes) {
        return Optional.ofNullable(notes.get(KEY))
                .map(note -> note.split(" ", 4))
                .map(parts -> new ContinuityNote(
                        Long.parseLong(parts[0]), Lsn.parse(parts[1]), Long.parseLong(parts[2]), parts[3]));
    }

    /** Stores the note with the intake's next commit. */
    void storeIn(Intake intake) {
        intake.remember(KEY, timeline + " " + Lsn.format(lsn) + " " + timestamp + " " + publication);
    }

    boolean hasCommit() {
        return timestamp != NO_COMMIT;
    }
}

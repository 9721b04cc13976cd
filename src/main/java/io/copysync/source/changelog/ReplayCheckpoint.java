package io.copysync.source.changelog;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Position;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.json.Digests;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tracks how far a log has been applied. A log is identified by its content and not by its file name. Its checkpoint is named after the digest of its records up to the first change, and holds a mark: a count of records and their digest. A file that was renamed, compressed, reformatted or appended to therefore resumes, and a different file does not.
 *
 * <p>Logs that start with the same records share one checkpoint, so a note also keeps the marks at which earlier replays ended.
 */
final class ReplayCheckpoint {
    private static final int REMEMBERED = 256;

    /** A position in a log: how many records precede it, and their digest. */
    record Mark(long count, long digest) {
        static final Mark START = new Mark(0, 0);

        static Mark parse(String text) {
            int colon = text.indexOf(':');
            return new Mark(
                    Long.parseLong(text.substring(0, colon)), Long.parseUnsignedLong(text.substring(colon + 1), 16));
        }

        @Override
        public String toString() {
            return count + ":" + Long.toHexString(digest);
        }
    }

    private final LogIntake intake;
    private final Map<String, String> notes;
    private final BooleanSupplier ignoresMarks;
    private final Set<Mark> earlier = new LinkedHashSet<>();
    private @Nullable String stream;
    private @Nullable Mark goal;
    private Mark matched = Mark.START;
    private long count;
    private long digest;
    private boolean committed;

    /** Skips records up to the mark {@code goal}. If that is null, it skips up to the farthest mark that the target has,
     * unless {@code ignoresMarks} holds at the log's first change. */
    ReplayCheckpoint(LogIntake intake, Map<String, String> notes, BooleanSupplier ignoresMarks, @Nullable Mark goal) {
        this.intake = intake;
        this.notes = notes;
        this.ignoresMarks = ignoresMarks;
        this.goal = goal;
    }

    void advance(long recordDigest) {
        count++;
        digest = Digests.next(digest, recordDigest);
    }

    /** Whether an earlier replay applied the current record, assuming that this is the same log. The first call names the checkpoint, so only a record that changes something may ask. */
    boolean skipping() {
        if (stream == null) {
            open();
        }
        return isBeforeGoal(0);
    }

    /** Compares the position after the current record with the stored marks. Returns false if it shows that the skipped records were those of a different log. */
    boolean check() {
        if (!isBeforeGoal(0)) {
            return true;
        }
        Mark here = new Mark(count, digest);
        matched = earlier.contains(here) ? here : matched;
        return isBeforeGoal(1) || here.equals(goal);
    }

    /** Tells, at the end of the log, whether every skipped record had really been applied before. */
    boolean checkEnd() {
        return !isBeforeGoal(1) || matched.count() == count;
    }

    /** The farthest stored mark that this log has matched. */
    Mark matched() {
        return matched;
    }

    long count() {
        return count;
    }

    /**
     * Commits after the current record, unless the record was skipped or no record has changed anything yet.
     *
     * @param beforehand stores what belongs to that commit
     */
    void commit(Runnable beforehand) {
        if (stream != null && !isBeforeGoal(0)) {
            beforehand.run();
            commit(stream);
        }
    }

    private void commit(String name) {
        if (!committed) {
            committed = true;
            String marks = earlier.stream()
                    .skip(Math.max(0, earlier.size() - REMEMBERED))
                    .map(Mark::toString)
                    .collect(joining(" "));
            if (!marks.equals(notes.getOrDefault(name, ""))) {
                notes.put(name, marks);
                intake.remember(name, marks);
            }
        }
        intake.commit(new Position(name, new Mark(count, digest).toString()));
    }

    private boolean isBeforeGoal(int records) {
        return stream != null && goal != null && count + records <= goal.count();
    }

    private void open() {
        String name = "replay.log.1:" + Long.toHexString(digest);
        stream = name;
        if (!ignoresMarks.getAsBoolean()) {
            Stream.concat(
                            Pattern.compile(" ").splitAsStream(notes.getOrDefault(name, "")),
                            intake.position(name).stream())
                    .filter(mark -> !mark.isEmpty())
                    .forEach(mark -> earlier.add(Mark.parse(mark)));
        }
        if (goal == null) {
            goal = earlier.stream().max(Comparator.comparingLong(Mark::count)).orElse(Mark.START);
        }
    }
}

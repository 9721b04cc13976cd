package io.copysync.source.changelog;

import static java.util.Objects.requireNonNull;

import io.copysync.source.LogIntake;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.support.StoredFormat;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Tracks which offsets of each Kafka partition have been applied, for records that name their place. A consumer interleaves
 * partitions differently each time, so a {@link ReplayCheckpoint} alone does not recognize a topic that is read again.
 */
final class AppliedOffsets {
    private static final String NOTE = "replay.kafka:";
    private static final StoredFormat<Applied> FORMAT = StoredFormat.of(Applied.class, 1);
    private static final int MOST_RANGES = 64;

    /** Offsets that were read in one go. Those between them that held no record count as applied. */
    record Range(long first, long last) {}

    /**
     * What was applied of one partition. The names of these components are stored.
     *
     * @param ranges in ascending order
     * @param firstDigest the digest of the first record, which with the last one's tells this partition from a namesake
     * @param newest the greatest timestamp of its records
     * @param sparse whether a range has offsets at which no record was shown
     */
    record Applied(List<Range> ranges, long firstDigest, long lastDigest, long newest, boolean sparse) {
        long last() {
            return ranges.get(ranges.size() - 1).last();
        }

        /** Whether a record at or before the last offset may be one of those that were applied. */
        boolean has(KafkaPlace place, long digest) {
            long offset = place.offset();
            return ranges.stream().anyMatch(range -> range.first() <= offset && offset <= range.last())
                    && (newest == 0 || place.timestamp() <= newest)
                    && (offset != ranges.get(0).first() || digest == firstDigest)
                    && (offset != last() || digest == lastDigest);
        }

        /** With {@code unbroken}, the log has shown that no record lies between the last offset and this one. */
        Applied with(KafkaPlace place, long digest, boolean unbroken) {
            List<Range> now = new ArrayList<>(ranges);
            boolean extend = unbroken || place.offset() == last() + 1;
            long first = extend ? now.remove(now.size() - 1).first() : place.offset();
            now.add(new Range(first, place.offset()));
            boolean leavesHoles = (extend && place.offset() != last() + 1) || now.size() > MOST_RANGES;
            if (now.size() > MOST_RANGES) {
                Range oldest = now.remove(0);
                now.set(0, new Range(oldest.first(), now.get(0).last()));
            }
            return new Applied(now, firstDigest, digest, Math.max(newest, place.timestamp()), sparse || leavesHoles);
        }
    }

    private final LogIntake intake;
    private final Map<String, String> notes;
    private final boolean fromStart;
    private final Map<String, Applied> partitions = new HashMap<>();

    /** The partitions of which this log has shown a record. */
    private final Set<String> shown = new HashSet<>();

    private final Set<String> unsaved = new HashSet<>();
    /**
     * The sparse partitions of which this log has repeated offsets, but not yet the last one. Until it does, those records
     * may be just the ones that a filter kept from the earlier log.
     */
    private final Set<String> unconfirmed = new TreeSet<>();

    /** The current record's place, if its offset is not beyond those applied. */
    private @Nullable KafkaPlace repeated;

    private boolean recognized;
    private boolean stored;

    /** The {@code notes} are the intake's, and are kept up to date. */
    AppliedOffsets(LogIntake intake, Map<String, String> notes, boolean fromStart) {
        this.intake = intake;
        this.notes = notes;
        this.fromStart = fromStart;
    }

    /** Whether a record's offset is at or before the last one applied. */
    boolean isBehind(@Nullable KafkaPlace place) {
        Applied applied = place == null ? null : applied(place.partition());
        return place != null && applied != null && place.offset() <= applied.last();
    }

    /** Makes a record the current one. If it is new, it counts as applied from the next {@link #save} on. */
    void advance(@Nullable KafkaPlace place, long digest) {
        repeated = isBehind(place) ? place : null;
        stored = place != null && notes.containsKey(NOTE + place.partition());
        if (place == null) {
            return;
        }
        Applied applied = applied(place.partition());
        boolean unbroken = !shown.add(place.partition());
        if (applied != null && repeated != null) {
            recognized = applied.has(place, digest);
            if (applied.sparse() && place.offset() < applied.last()) {
                unconfirmed.add(place.partition());
            } else {
                unconfirmed.remove(place.partition());
            }
            return;
        }
        requireConfirmed(place.partition());
        partitions.put(
                place.partition(),
                applied == null
                        ? new Applied(
                                List.of(new Range(place.offset(), place.offset())),
                                digest,
                                digest,
                                place.timestamp(),
                                false)
                        : applied.with(place, digest, unbroken));
        unsaved.add(place.partition());
    }

    /** Whether the current record is at or before the last offset applied. */
    boolean isRepeat() {
        return repeated != null;
    }

    /** Whether an earlier commit has stored offsets of the current record's partition. */
    boolean knowsPartition() {
        return stored;
    }

    /**
     * Whether the current record was applied before.
     *
     * @throws BadRecord if later offsets were, and it was not
     */
    boolean skipping() {
        if (repeated != null && !recognized) {
            throw new BadRecord("the target has " + repeated.partition() + " up to offset " + repeated.offset()
                    + " or beyond, but not this record. So the topic was made anew, is another cluster's, or is being read"
                    + " out of order. To apply all of this log, give --from-start once. Give another cluster's topic a"
                    + " name of its own, with --set name=NAME.");
        }
        return repeated != null;
    }

    /** At the end of a log, refuses it if records were skipped that may never have been applied. */
    void checkEnd() {
        unconfirmed.forEach(this::requireConfirmed);
    }

    private void requireConfirmed(String partition) {
        if (unconfirmed.contains(partition)) {
            throw new BadRecord(
                    "this log repeats offsets of " + partition + " without the last record that was applied, so"
                            + " the records that were skipped may be new. Give each filtered part of a topic a name of its own, with"
                            + " --set name=NAME. If they were applied, read the topic from offset "
                            + (requireNonNull(applied(partition)).last() + 1) + ".");
        }
    }

    /** Stores the offsets so far with the intake's next commit. */
    void save() {
        for (String partition : unsaved) {
            Applied applied = partitions.get(partition);
            if (applied != null) {
                String note = FORMAT.write(applied);
                notes.put(NOTE + partition, note);
                intake.remember(NOTE + partition, note);
            }
        }
        unsaved.clear();
    }

    private @Nullable Applied applied(String partition) {
        return partitions.computeIfAbsent(partition, same -> {
            String note = fromStart ? null : notes.get(NOTE + partition);
            return note == null ? null : FORMAT.read(note, "The target's offsets of " + partition);
        });
    }
}

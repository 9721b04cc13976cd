package io.copysync.pipeline;

import io.copysync.event.Change;
import io.copysync.target.apply.Step;
import io.copysync.target.cascade.TargetCascade;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the source has sent since its last commit. It is kept apart so that it can be discarded. */
final class SourceTransaction {
    /** The heap that a change takes beside its rows, including its share of the fold. */
    private static final int CHANGE_OVERHEAD = 160;

    /** Changes, cascades and steps, in source order. */
    final List<Object> events = new ArrayList<>();

    final Map<String, @Nullable String> notes = new HashMap<>();
    long bytes;

    /** Whether it must be the first of its batch. */
    boolean leadsBatch;

    void add(Change change) {
        events.add(change);
        bytes += change.weight() + CHANGE_OVERHEAD;
    }

    void add(TargetCascade cascade) {
        events.add(cascade);
        bytes += cascade.cascade().before().weight() + CHANGE_OVERHEAD;
    }

    void add(Step step) {
        events.add(step);
        bytes += CHANGE_OVERHEAD;
    }

    void clear() {
        events.clear();
        notes.clear();
        bytes = 0;
        leadsBatch = false;
    }
}

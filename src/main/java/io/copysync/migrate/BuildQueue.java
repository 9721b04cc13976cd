package io.copysync.migrate;

import io.copysync.event.TableName;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Hands out builds in their order, but none whose table a running build has locked against it. It is not thread-safe. */
final class BuildQueue<T> {
    /** A build on a whole table also locks its partitions. */
    private record Lock(@Nullable TableName table, @Nullable String partition, boolean shared) {
        boolean excludes(Lock other) {
            return table != null
                    && table.equals(other.table)
                    && (partition == null || other.partition == null || partition.equals(other.partition))
                    && !(shared && other.shared);
        }
    }

    private final int mostRunning;
    private final Map<T, Lock> waiting = new LinkedHashMap<>();
    private final Map<T, Lock> running = new LinkedHashMap<>();

    BuildQueue(int mostRunning) {
        this.mostRunning = mostRunning;
    }

    /**
     * Adds a build to the end of the queue.
     *
     * @param partition names the partition of the table that it works on; null for the whole table
     * @param shared whether it can run beside other such builds of that table or partition
     */
    void add(T build, @Nullable TableName table, @Nullable String partition, boolean shared) {
        waiting.put(build, new Lock(table, partition, shared));
    }

    /** Returns the builds that can start now. They count as running until they have {@link #ended}. */
    List<T> takeStartable() {
        List<T> startable = new ArrayList<>();
        for (Iterator<Map.Entry<T, Lock>> each = waiting.entrySet().iterator();
                each.hasNext() && running.size() < mostRunning; ) {
            Map.Entry<T, Lock> build = each.next();
            if (running.values().stream().noneMatch(build.getValue()::excludes)) {
                running.put(build.getKey(), build.getValue());
                startable.add(build.getKey());
                each.remove();
            }
        }
        return startable;
    }

    void ended(T build) {
        running.remove(build);
    }

    int running() {
        return running.size();
    }
}

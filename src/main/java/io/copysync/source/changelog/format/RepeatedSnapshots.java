package io.copysync.source.changelog.format;

import static java.util.stream.Collectors.joining;

import io.copysync.source.changelog.infer.LogTable;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.Texts;
import io.copysync.support.StoredFormat;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Notices where Debezium begins another snapshot of a table without a key. Its events do not say whether it holds all rows,
 * so the target's may be neither kept nor removed, and a person must decide.
 */
final class RepeatedSnapshots {
    private static final StoredFormat<Seen> FORMAT = StoredFormat.of(Seen.class, 1);

    /** The fields in which the connectors give a snapshot's position. */
    private static final List<String> POSITION = List.of("lsn", "file", "pos", "scn", "commit_lsn", "vgtid");

    /**
     * What a table's events have shown since its last snapshot began.
     *
     * @param position where the last row was read, or empty if the log does not tell
     * @param steady whether two rows in succession had that position, so that it is the snapshot's and not a row's
     * @param first whether the row that is marked as the first has come, and likewise {@code last}
     * @param streamed whether a change has come
     */
    record Seen(String position, String time, boolean steady, boolean first, boolean last, boolean streamed) {
        static final Seen NOTHING = new Seen("", "", false, false, false, false);
    }

    private final LogTables tables;
    private final Runnable commit;
    private final Map<TablePath, Seen> seen = new HashMap<>();

    /** {@code commit} ends the transaction of the events so far, if the caller has not. */
    RepeatedSnapshots(LogTables tables, Runnable commit) {
        this.tables = tables;
        this.commit = commit;
    }

    /** Call it before a row is written to a table without a key. */
    void check(LogTable table, DebeziumEvent event) {
        Seen before = seen.computeIfAbsent(
                event.path(),
                path -> tables.note(key(path))
                        .map(text -> FORMAT.read(text, "The note on the snapshots of " + path))
                        .orElse(Seen.NOTHING));
        Seen now = event.operation() == DebeziumEvent.Operation.READ
                ? afterRow(table, event.source(), before)
                : new Seen(before.position, before.time, before.steady, before.first, before.last, true);
        if (!now.equals(before)) {
            seen.put(event.path(), now);
            tables.remember(key(event.path()), FORMAT.write(now));
        }
    }

    private Seen afterRow(LogTable table, Map<String, ?> source, Seen before) {
        String marker = String.valueOf(source.get("snapshot"));
        boolean first = marker.startsWith("first");
        boolean last = marker.startsWith("last");
        String position = POSITION.stream()
                .map(source::get)
                .filter(Objects::nonNull)
                .map(Object::toString)
                .collect(joining(" "));
        String time = Objects.toString(source.get("ts_ms"), "");
        boolean samePosition = !position.isEmpty() && position.equals(before.position);
        // Rows of one snapshot may come after its end, from another partition.
        boolean late = samePosition && !time.isEmpty() && time.equals(before.time);
        if ((first && before.first)
                || (last && before.last)
                || (before.steady && !samePosition)
                || ((before.last || before.streamed) && !late)) {
            commit.run();
            table.refuseDoubling("Another snapshot");
            return new Seen(position, time, false, first, last, false);
        }
        return new Seen(position, time, samePosition, first || before.first, last || before.last, before.streamed);
    }

    private static String key(TablePath path) {
        return "snapshot:" + Texts.json(Arrays.asList(path.server(), path.database(), path.schema(), path.table()));
    }
}

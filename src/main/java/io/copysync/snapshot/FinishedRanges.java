package io.copysync.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.source.live.Snapshot.Range;
import io.copysync.state.StateSession;
import io.copysync.state.StateTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * The ranges of a table that an unfinished copy has committed. The state table has one row for the copy, and one for each
 * range, so that workers never update the same row.
 *
 * @param signature changes if the table or the way that it is synced does
 * @param position the target has the ranges' rows as of this position
 * @param rows how many rows the target must have by now
 */
record FinishedRanges(String signature, String epoch, String position, List<Range> ranges, long rows) {
    private static final String PREFIX = "ranges/";
    private static final String HEAD = "head";

    static String signature(TableBinding table) {
        // Release 0.2.0 printed a state without its unread log, and its unfinished copies must still match.
        String state = table.state().toString().replace(", unread=null", "");
        return UUID.nameUUIDFromBytes((state + " " + table.plan().target().columns()).getBytes(UTF_8))
                .toString();
    }

    /** By the quoted name of each target table. */
    static Map<String, FinishedRanges> readAll(StateSession session) throws SQLException {
        Map<String, Map<String, String>> byTable = new HashMap<>();
        session.state().under(session.connection(), PREFIX).forEach((key, value) -> {
            int slash = key.lastIndexOf('/');
            byTable.computeIfAbsent(key.substring(0, slash), table -> new HashMap<>())
                    .put(key.substring(slash + 1), value);
        });
        Map<String, FinishedRanges> all = new HashMap<>();
        byTable.forEach((table, entries) -> all.put(table, parse(entries)));
        return all;
    }

    /** Replaces all that is stored for the table. */
    void store(StateSession session, TableShare table) throws SQLException {
        remove(session, table);
        session.state()
                .put(
                        session.connection(),
                        prefix(table) + HEAD,
                        String.join("\n", signature, epoch, position, Long.toString(rows)));
        for (Range range : ranges) {
            add(session, table, range, 0);
        }
    }

    /** Belongs in the transaction that has loaded the range. */
    static void add(StateSession session, TableShare table, Range range, long rows) throws SQLException {
        session.state().put(session.connection(), prefix(table) + range.from() + " " + range.to(), Long.toString(rows));
    }

    static void remove(StateSession session, TableShare table) throws SQLException {
        removeUnder(session, prefix(table));
    }

    static void removeAll(StateSession session) throws SQLException {
        removeUnder(session, PREFIX);
    }

    private static void removeUnder(StateSession session, String prefix) throws SQLException {
        Sql.update(
                session.connection(), "DELETE FROM " + session.state().table() + " WHERE strpos(key, ?) = 1", prefix);
    }

    private static FinishedRanges parse(Map<String, String> entries) {
        String[] head = entries.getOrDefault(HEAD, "\n\n\n0").split("\n", 4);
        List<Range> ranges = new ArrayList<>();
        long rows = Long.parseLong(head[3]);
        for (Map.Entry<String, String> entry : entries.entrySet()) {
            if (!entry.getKey().equals(HEAD)) {
                String[] bounds = entry.getKey().split(" ", 2);
                ranges.add(new Range(Long.parseLong(bounds[0]), Long.parseLong(bounds[1])));
                rows += Long.parseLong(entry.getValue());
            }
        }
        return new FinishedRanges(head[0], head[1], head[2], RangePlan.merged(ranges), rows);
    }

    private static String prefix(TableShare table) {
        return PREFIX + StateTable.key(table) + "/";
    }
}

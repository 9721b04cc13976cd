package io.copysync.source.postgres.slot;

import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;

/** The point at which an ancestor of the source's timeline ended. */
public record Branch(long timeline, long lsn) {
    /** The ancestors of a timeline, oldest first. */
    public static List<Branch> before(long timeline, Slot slot) throws SQLException {
        if (timeline == 1) {
            return List.of();
        }
        try (Connection replication = slot.connect(Map.of())) {
            return Sql.list(replication, "TIMELINE_HISTORY " + timeline, row -> row.getString("content"))
                    .get(0)
                    .lines()
                    .map(line -> line.strip().split("\\s+", 3))
                    .filter(fields -> fields[0].matches("\\d+"))
                    .map(fields -> new Branch(Long.parseLong(fields[0]), Lsn.parse(fields[1])))
                    .toList();
        } catch (SQLException e) {
            // Some backup tools leave the history file out. That proves no ancestor.
            if (SqlErrors.state(e).equals("58P01")) {
                return List.of();
            }
            throw e;
        }
    }
}

package io.copysync.target.apply;

import io.copysync.event.TableShare;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.target.TargetSession;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.retention.RowPolicy;
import io.copysync.target.retention.StampedChanges;
import io.copysync.target.tables.RowPolicies;
import io.copysync.target.write.TableSql;
import io.copysync.target.write.TableWriter;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Hands one writer's stamped changes to the {@link RowPolicy} of each table. */
final class RetentionWriter {
    private final TargetSession session;
    private final ApplyMode mode;
    private final Map<TableShare, RowPolicy> policies = new HashMap<>();

    RetentionWriter(TargetSession session, ApplyMode mode) {
        this.session = session;
        this.mode = mode;
    }

    /**
     * Writes the changes of each table that needs statements of its own, and adds what it wrote to {@code done}.
     *
     * @return the folds of the other tables, which the caller writes like a mirror's
     */
    List<Folded> write(Map<TableSql, StampedChanges> tables, TableWriter.Expectation expectation, List<Folded> done)
            throws SQLException {
        boolean needsClock =
                tables.keySet().stream().anyMatch(sql -> sql.table().keeping().timestamps());
        RowPolicy.Writing writing = new RowPolicy.Writing(
                mode, expectation, needsClock ? KeepingSql.now(session) : Instant.EPOCH, done::add);
        List<Folded> left = new ArrayList<>();
        for (Map.Entry<TableSql, StampedChanges> table : tables.entrySet()) {
            policy(table.getKey()).write(table.getValue(), writing).ifPresent(left::add);
        }
        return left;
    }

    /** Answers a TRUNCATE, at the time and with the number of its transaction, by retiring the table's current rows. */
    void truncate(TableSql table, Instant time, long transaction) throws SQLException {
        if (table.table().keeping().timestamps()) {
            KeepingSql.takeTurn(session);
        }
        policy(table).truncate(time, transaction);
    }

    private RowPolicy policy(TableSql table) {
        return policies.compute(
                table.table().share(),
                (share, known) -> known == null
                                || !known.table()
                                        .table()
                                        .keeping()
                                        .equals(table.table().keeping())
                        ? RowPolicies.of(session, table)
                        : known.table().equals(table) ? known : known.reshaped(table));
    }
}

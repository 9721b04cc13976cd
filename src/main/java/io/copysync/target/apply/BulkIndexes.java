package io.copysync.target.apply;

import io.copysync.event.Table;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.retention.StampedChanges;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.List;

/**
 * Indexes the key of a large append-optimized table once a piece changes a small part of it. Without an index each such
 * piece scans the table. One that only grows never pays for an index.
 */
final class BulkIndexes {
    private final TargetSession session;
    private final TargetTables tables;
    private final ApplyMode mode;

    BulkIndexes(TargetSession session, TargetTables tables, ApplyMode mode) {
        this.session = session;
        this.tables = tables;
        this.mode = mode;
    }

    /** It must run outside a savepoint, whose rollback would drop an index that the table is then believed to have. */
    void review(Step.Piece piece) throws SQLException {
        if (!session.dialect().has(Dialect.Trait.STALE_SIZES)) {
            return;
        }
        for (Folded folded : piece.folded(mode)) {
            // An insert that may repeat a key first deletes by it.
            int inserts = mode == ApplyMode.UPSERT ? folded.inserts().size() : 0;
            review(
                    folded.table(),
                    folded.deletes().size()
                            + folded.moves().size()
                            + folded.updates().size()
                            + inserts);
        }
        for (StampedChanges changes : piece.stamped(mode)) {
            review(changes.table(), changes.changes().size());
        }
    }

    private void review(Table shape, long lookups) throws SQLException {
        if (lookups == 0
                || shape.key().isEmpty()
                || !lacksIndex(shape, lookups)
                || !session.catalog().mayIndex(shape.name())) {
            return;
        }
        // Another writer may have built one since the table was read.
        tables.forget(shape);
        if (lacksIndex(shape, lookups)) {
            session.schema()
                    .run(List.of("CREATE INDEX ON %s (%s)".formatted(Sql.quote(shape.name()), Sql.quote(shape.key()))));
            tables.forget(shape);
            tables.destination(shape);
        }
    }

    private boolean lacksIndex(Table shape, long lookups) throws SQLException {
        TableSql table = tables.destination(shape);
        // CREATE INDEX is refused while the table has deferred triggers waiting to fire.
        return !table.fires() && table.lacksIndexFor(session, lookups);
    }
}

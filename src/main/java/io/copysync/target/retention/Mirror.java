package io.copysync.target.retention;

import io.copysync.event.Row;
import io.copysync.merge.Fold;
import io.copysync.merge.Folded;
import io.copysync.target.TargetSession;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Optional;
import java.util.function.UnaryOperator;

/** Keeps only the rows that the source has now. */
public final class Mirror extends RowPolicy {
    public Mirror(TargetSession session, TableSql table) {
        super(session, table);
    }

    @Override
    public RowPolicy reshaped(TableSql next) {
        return new Mirror(session, next);
    }

    @Override
    public Optional<Folded> write(StampedChanges changes, Writing writing) {
        Folded folded = Fold.ofTable(changes.table(), changes.changes(), writing.mode());
        UnaryOperator<Row> stored = row -> added.stored(row, false, writing.now());
        return Optional.of(new Folded(
                folded.table(),
                false,
                folded.deletes(),
                folded.moves().stream()
                        .map(move -> new Folded.Move(move.from(), stored.apply(move.to())))
                        .toList(),
                folded.updates().stream().map(stored).toList(),
                folded.inserts().stream().map(stored).toList()));
    }

    @Override
    public void retire(String condition, Instant time) throws SQLException {
        session.execute("DELETE FROM %s WHERE %s AND %s".formatted(table.aliased(), current(), condition));
    }
}

package io.copysync.target.history;

import io.copysync.event.Row;
import io.copysync.merge.Folded;
import io.copysync.merge.RowStates;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.retention.RowPolicy;
import io.copysync.target.retention.StampedChanges;
import io.copysync.target.schema.KeptValues;
import io.copysync.target.write.TableSql;
import io.copysync.target.write.TableWriter;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Optional;

/** Keeps a deleted row with its last values, and marks it with {@code _deleted_at}. */
public final class SoftDelete extends RowPolicy {
    public SoftDelete(TargetSession session, TableSql table) {
        super(session, table);
    }

    @Override
    public void prepareStages() throws SQLException {
        super.prepareStages();
        KeptWrites.prepareStage(session, table);
    }

    @Override
    public RowPolicy reshaped(TableSql next) {
        return new SoftDelete(session, next);
    }

    @Override
    public Optional<Folded> write(StampedChanges changes, Writing writing) throws SQLException {
        KeptWrites writes = new KeptWrites(session, table);
        // Without a unique index, nothing would report a kept row under the key of a new one.
        boolean keyEnforced = table.enforcesKey();
        for (RowStates.OfKey key : changes.states()) {
            RowStates.State state = key.last();
            RowStates.OfKey donor = state.donor();
            Row row = added.stored(state.row(), state.deleted(), writing.now());
            if (state.deleted() && key.equals(donor) && !key.changed()) {
                writes.end(row);
            } else if (row.isWhole() && key.inserted() && keyEnforced) {
                writes.insert(row);
            } else if (row.isWhole()) {
                writes.upsert(row);
            } else if (donor == null) {
                throw TableWriter.missingRow();
            } else if (donor.equals(key)) {
                writes.patch(row);
            } else {
                writes.derive(donor.identity(), row);
            }
        }
        writing.done().accept(writes.run(writing.mode(), writing.expectation()));
        return Optional.empty();
    }

    /** After the key has changed, several rows may have one key, and the source's row would replace them all. */
    @Override
    public void admitCopy() throws SQLException {
        String repeated = "SELECT 1 FROM %s WHERE %s AND (%s) IS NOT NULL GROUP BY %s HAVING count(*) > 1 LIMIT 1"
                .formatted(
                        table.aliased(),
                        Tenancy.of(keeping).rows(),
                        Sql.quote(table.table().key()),
                        table.image(table.key(), TableSql::column));
        if (!table.enforcesKey() && Sql.exists(session.rowConnection(), repeated)) {
            throw KeptValues.misfitKey(table.found(), "several rows have the same key.");
        }
    }

    @Override
    public void retire(String condition, Instant time) throws SQLException {
        String committedAt = keeping.timestamps() ? ", _committed_at = " + KeepingSql.literal(time) : "";
        session.execute("UPDATE %s SET _deleted_at = %s WHERE %s AND %s"
                .formatted(
                        table.aliased(), KeepingSql.literal(time) + committedAt + andSyncedAt(), current(), condition));
    }
}

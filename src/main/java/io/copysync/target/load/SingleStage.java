package io.copysync.target.load;

import static java.util.Objects.requireNonNull;

import io.copysync.target.TargetSession;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.Field;
import io.copysync.target.write.KeylessStatements;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Holds all of a table's source rows in one stage, for a merge in one transaction. Only its constructor may commit. */
final class SingleStage implements StagedRows {
    private final TargetSession session;
    private final TableSql table;
    private @Nullable String stage;

    SingleStage(TargetSession session, TableSql table) throws SQLException {
        this.session = session;
        this.table = table;
        table.prepareStage(session, purpose());
    }

    @Override
    public long fill(SnapshotLoader.Load load, List<Field> fields) throws SQLException {
        String filled = table.emptyStage(session, purpose(), 0);
        stage = filled;
        try (CopyStream copy = table.copyToStage(session, filled, fields)) {
            SnapshotLoader.read(load, copy::write);
            long rows = copy.finish();
            session.schema().analyzeBeforeCommit(filled);
            return rows;
        }
    }

    @Override
    public void forStaleKeys(String current, Writer condition) throws SQLException {
        condition.write(stage == null ? "true" : "NOT " + table.hasKeyIn(stage));
    }

    @Override
    public void forEachStage(Writer writer) throws SQLException {
        writer.write(requireNonNull(stage));
    }

    @Override
    public void removeSurplus(String current) throws SQLException {
        if (stage == null) {
            session.execute("DELETE FROM %s WHERE %s".formatted(table.aliased(), current));
        } else {
            new KeylessStatements(session, table).removeSurplus(stage, current);
        }
    }

    @Override
    public void addLacking() throws SQLException {
        new KeylessStatements(session, table).addLacking(requireNonNull(stage));
    }

    /** Tables of one shape, and origins of one table, may be merged together. */
    private String purpose() {
        return table.table().share().toString();
    }
}

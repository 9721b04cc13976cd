package io.copysync.target.write;

import io.copysync.event.Row;
import io.copysync.merge.KeyOrder;
import io.copysync.postgres.StatementQueue.Parameter;
import io.copysync.postgres.StatementQueue.Queued;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.RowArray;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gets groups of rows to the statements that need them. A small group travels as an array parameter, which costs no
 * round trip. A large one is copied into a stage, which costs the server less per row.
 */
public final class RowSender {
    /** The server holds an array in memory several times over, so larger groups are streamed by COPY. */
    private static final long MAX_ARRAY_BYTES = 2 << 20;

    /** A group that statements can read. A stage keeps it only until the next group is sent. */
    public final class Sent {
        private final TableSql table;
        private final String relation;
        private final @Nullable Parameter array;

        private Sent(TableSql table, String relation, @Nullable Parameter array) {
            this.table = table;
            this.relation = relation;
            this.array = array;
        }

        boolean isArray() {
            return array != null;
        }

        /** What names the rows in a FROM clause. */
        String relation() {
            return relation;
        }

        /** What names the rows in a join to the table on its key. */
        public String forJoin() {
            // The planner takes this for a single row, and so looks it up even in a table that it believes is small.
            return array != null && table.indexed()
                    ? "(SELECT * FROM " + relation + " LIMIT pg_catalog.cardinality($1))"
                    : relation;
        }

        /** Queues a statement that joins the rows to a table. */
        public Queued join(String sql, boolean byIndex) {
            session.transaction().joinByIndex(byIndex);
            return send(sql);
        }

        public Queued send(String sql) {
            Queued statement = array == null
                    ? session.transaction().send(sql)
                    : session.transaction().send(sql, array, table.planVersion());
            if (table.fires()) {
                statement.runsUserCode();
            }
            return statement;
        }
    }

    private final TargetSession session;

    public RowSender(TargetSession session) {
        this.session = session;
    }

    /** Creates the types that these groups need, all together, which saves {@link #send} doing so one by one. */
    public void prepare(List<RowGroup> groups) throws SQLException {
        session.rowTypes()
                .create(groups.stream()
                        .filter(this::isSmall)
                        .map(RowGroup::definition)
                        .toList());
    }

    public Sent send(RowGroup group, TableSql table) throws SQLException {
        Optional<Sent> array = asArray(group, table);
        if (array.isPresent()) {
            return array.get();
        }
        String stage = table.emptyStage(session, "", group.keyPrefix(), group.size());
        copy(TableSql.copy(session, stage, group.columns(), group.fields()), inKeyOrder(group, table));
        return new Sent(table, stage, null);
    }

    /** The rows that are in a stage already. */
    Sent staged(String stage, TableSql table) {
        return new Sent(table, stage, null);
    }

    /** Returns nothing for a group that must go by COPY. */
    Optional<Sent> asArray(RowGroup group, TableSql table) throws SQLException {
        if (!isSmall(group)) {
            return Optional.empty();
        }
        RowArray.Type type = session.rowTypes().get(group.definition());
        return new RowArray(group.fields(), type)
                .encode(group.rows())
                .map(value -> new Sent(table, "pg_catalog.unnest($1)", new Parameter(type.array(), value)));
    }

    /** Writes rows and ends the COPY. Returns how many the server stored. */
    public static long copy(CopyStream copy, List<Row> rows) throws SQLException {
        try (copy) {
            for (Row row : rows) {
                copy.write(row);
            }
            return copy.finish();
        }
    }

    /** Sorting in the server would copy every row twice, and write a large stage to disk. */
    private static List<Row> inKeyOrder(RowGroup group, TableSql table) {
        int place = group.columns().indexOf(group.keyPrefix() + table.firstIndexedColumn());
        if (place < 0) {
            return group.rows();
        }
        int column = group.fields().get(place).index();
        return KeyOrder.sort(group.rows(), row -> row.get(column));
    }

    private boolean isSmall(RowGroup group) {
        if (group.rows().isEmpty()
                || group.fields().isEmpty()
                || group.size() > session.rowTypes().maxArrayRows()) {
            return false;
        }
        long bytes = 0;
        for (Row row : group.rows()) {
            bytes += row.weight();
        }
        return bytes <= MAX_ARRAY_BYTES;
    }
}

package io.copysync.snapshot;

import static java.util.stream.Collectors.joining;

import io.copysync.config.AuditKeys;
import io.copysync.postgres.Sql;
import io.copysync.source.live.Snapshot;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds the tables whose copies cost more in round trips and commits than in rows, and that may therefore share them. */
final class SmallTables {
    /** Fewer tables gain too little. More would hold too many locks, and keep each other waiting. */
    private static final int PER_TRANSACTION = 25;

    private SmallTables() {}

    /** Groups the plain mirrors that are small in the source and empty in the target. Foreign keys must not act on any of these. */
    static List<List<TableBinding>> batches(TargetSession session, Snapshot snapshot, List<TableBinding> tables)
            throws SQLException {
        if (tables.size() < PER_TRANSACTION
                || !session.dialect().has(Dialect.Trait.INDEXES_AFTER_LOAD)
                || session.settings().find(AuditKeys.COPY_RATE).isPresent()) {
            return List.of();
        }
        Set<String> small =
                snapshot.smallAmong(tables.stream().map(TableBinding::source).toList());
        List<TableBinding> candidates = new ArrayList<>();
        for (TableBinding table : tables) {
            if (small.contains(table.source().id())
                    && table.plan().target().keeping().mirrors()
                    && session.table(table.share().table())
                            .filter(found -> !found.partitioned())
                            .isPresent()) {
                candidates.add(table);
            }
        }
        List<List<TableBinding>> batches = new ArrayList<>();
        for (int from = 0; from < candidates.size(); from += PER_TRANSACTION) {
            List<TableBinding> some = candidates.subList(from, Math.min(candidates.size(), from + PER_TRANSACTION));
            String query = IntStream.range(0, some.size())
                    .mapToObj(i -> "SELECT %d WHERE NOT EXISTS (SELECT 1 FROM ONLY %s)"
                            .formatted(i, Sql.quote(some.get(i).share().table())))
                    .collect(joining(" UNION ALL "));
            batches.add(Sql.list(session.rowConnection(), query, row -> some.get(row.getInt(1))));
            session.commit();
        }
        batches.removeIf(List::isEmpty);
        return batches;
    }
}

package io.copysync.verify;

import io.copysync.CopySyncException;
import io.copysync.event.UserType;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SearchPath;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.live.Snapshot;
import io.copysync.support.Threads;
import io.copysync.target.schema.UserTypes;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Proves many small tables equal at once, with one statement on each side. A table that it cannot prove equal, for whatever
 * reason, is left to its own {@link TableComparison}.
 */
final class JointComparison {
    private static final Logger LOG = LoggerFactory.getLogger(JointComparison.class);

    /** Each table and index takes a lock until its group is done, and a server has only so many. */
    private static final int PER_GROUP = 100;

    private static final int MOST_ROWS = 10_000;

    /** A snapshot from before a TRUNCATE or a rewrite sees no rows, and one from before a table's creation does not know it. */
    private static final String REWRITTEN = """
            SELECT 1 FROM unnest(?::regclass[]) AS id LEFT JOIN pg_class c ON c.oid = id
            WHERE c.relfilenode IS DISTINCT FROM pg_relation_filenode(id)""";

    private final SnapshotPair snapshots;

    JointComparison(SnapshotPair snapshots) {
        this.snapshots = snapshots;
    }

    /** Returns the verdicts of those that are small and equal. */
    List<Verdict> proveEqual(List<TableComparison> tables) {
        Set<String> small = snapshots
                .source()
                .smallAmong(tables.stream().map(TableComparison::source).toList());
        List<TableComparison> chosen = tables.stream()
                .filter(table -> small.contains(table.source().id()) && table.isPlain())
                .toList();
        List<Verdict> equal = new ArrayList<>();
        for (int from = 0; from < chosen.size(); from += PER_GROUP) {
            equal.addAll(compare(chosen.subList(from, Math.min(chosen.size(), from + PER_GROUP))));
        }
        return equal;
    }

    private List<Verdict> compare(List<TableComparison> group) {
        Connection target = snapshots.target();
        try {
            Sql.execute(target, "SAVEPOINT small_tables");
            try {
                List<UserType> types = group.stream()
                        .flatMap(table -> table.targetTable().types().stream())
                        .distinct()
                        .toList();
                if (UserTypes.read(target, types).conflict(target).isPresent()) {
                    return List.of();
                }
                SearchPath.openToRead(target);
                List<Verdict> equal = snapshots
                        .source()
                        .query(
                                group.stream().map(TableComparison::source).toList(),
                                (source, relations) -> compare(group, source, relations))
                        .orElse(List.of());
                Sql.execute(target, SearchPath.PIN);
                Object names = group.stream()
                        .map(table -> Sql.quote(table.targetTable().name()))
                        .toArray(String[]::new);
                return Sql.exists(target, REWRITTEN, names) ? List.of() : equal;
            } finally {
                Connections.discard(() -> Sql.execute(target, "ROLLBACK TO small_tables; RELEASE small_tables"));
            }
        } catch (SQLException | Snapshot.Outdated | CopySyncException e) {
            LOG.debug("These tables are compared one by one", e);
            return List.of();
        }
    }

    private List<Verdict> compare(List<TableComparison> group, Connection source, List<String> relations)
            throws SQLException {
        if (!TableComparison.printAlike(source, snapshots.target())) {
            return List.of();
        }
        CompletableFuture<List<RowDigests.Checksum>> inTarget = Threads.supply("copysync-verify", () -> stored(group));
        List<RowDigests.Checksum> wanted;
        List<RowDigests.Checksum> found;
        try {
            wanted = RowDigests.totals(
                    IntStream.range(0, group.size())
                            .mapToObj(i -> group.get(i).inSource(source, relations.get(i)))
                            .toList(),
                    MOST_ROWS + 1);
        } finally {
            // The target's connection must be free again, whatever has become of the source's.
            found = Threads.await("The comparison", inTarget);
        }
        return IntStream.range(0, group.size())
                .filter(i -> wanted.get(i).rows() <= MOST_ROWS && wanted.get(i).equals(found.get(i)))
                .mapToObj(i -> new Verdict(
                        group.get(i).source().table().name(), wanted.get(i).rows(), 0, 0, 0, 0, List.of(), null))
                .toList();
    }

    private static List<RowDigests.Checksum> stored(List<TableComparison> group) {
        try {
            return RowDigests.totals(group.stream().map(TableComparison::stored).toList(), MOST_ROWS + 1);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot read the target's tables", e);
        }
    }
}

package io.copysync.source.mysql.binlog;

import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.mysql.catalog.DdlLog;
import io.copysync.source.mysql.catalog.Lineage;
import io.copysync.source.mysql.server.BinlogEvent;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.server.ServerErrors;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.Effect;
import io.copysync.source.mysql.sql.Lexer;
import io.copysync.source.mysql.sql.Names;
import io.copysync.source.mysql.sql.Token;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Notices changes that reach a synced MyISAM table through a MERGE table. The binlog has them under the MERGE table's name,
 * and does not tell which of its members they went to.
 */
final class MergedWrites {
    private static final String IS_ORDINARY = """
            SELECT 1 FROM information_schema.tables
            WHERE table_schema = ? AND table_name = ? AND COALESCE(UPPER(engine), '') <> 'MRG_MYISAM'""";

    private static final int MEMBER_MISSING = 1168;

    /**
     * The tables that a name stands for.
     *
     * @param since before this position it may have stood for any; null if that is so everywhere
     */
    private record Union(Set<TableName> members, @Nullable BinlogPosition since) {
        static final Union NONE = new Union(Set.of(), BinlogPosition.ORIGIN);
        static final Union UNKNOWN = new Union(Set.of(), null);

        boolean isKnownAt(BinlogPosition at) {
            return since != null && at.isAfter(since);
        }
    }

    private final SourceServer server;
    private final DdlLog log;
    private final Collection<BinlogTable> followed;
    private final List<BinlogTable> candidates;
    private final Map<TableName, Union> unions = new HashMap<>();

    MergedWrites(SourceServer server, DdlLog log, Collection<BinlogTable> tables) {
        this.server = server;
        this.log = log;
        this.followed = tables;
        this.candidates = tables.stream()
                .filter(table -> table.definition().engine().equals("myisam"))
                .toList();
    }

    /**
     * Takes rows under a name that is not followed. If they went through a MERGE table over a synced one, the sync stops:
     * the application would go on writing there, and each new copy would lock it out.
     */
    void rows(TableName name, BinlogEvent tableMap, BinlogPosition commit) {
        List<BinlogTable> reached = reached(name, commit);
        if (reached.isEmpty()) {
            return;
        }
        boolean certain = union(name, commit).isKnownAt(commit);
        if (certain && reached.stream().anyMatch(table -> table.drain == null)) {
            List<String> names = reached.stream()
                    .map(table -> table.definition().name().toString())
                    .toList();
            NeedsAttentionException failure = new NeedsAttentionException(
                    ("A change before %s went through the MERGE table %s, so the binlog does not tell which table it reached."
                                    + "\nLet the application write to its members directly, and then run:  copysync resync %s"
                                    + "\nor leave them out:  --set tables.exclude=%2$s,%4$s")
                            .formatted(commit, name, String.join(" ", names), String.join(",", names)));
            reached.forEach(table -> failure.inRowOf(table.definition().name()));
            throw failure;
        }
        Optional<RowImages> images = RowImages.of(tableMap);
        // A MERGE table has the same columns as its members.
        copyAgain(
                name,
                reached.stream()
                        .filter(table -> images.isEmpty()
                                || !table.isCertainAt(commit)
                                || table.readerAt(commit).fits(images.get()))
                        .toList());
    }

    /** Takes the effect of a logged statement. */
    void statement(Effect effect, BinlogPosition commit) {
        unions.keySet().removeIf(name -> redefines(effect, name));
        if (effect instanceof Effect.Truncated truncated
                && followed.stream().noneMatch(table -> table.wasNamed(truncated.table(), commit))) {
            copyAgain(truncated.table(), reached(truncated.table(), commit));
        } else if (effect instanceof Effect.Written written) {
            written.targets().forEach(name -> copyAgain(name, reached(name, commit)));
        }
    }

    private static void copyAgain(TableName through, List<BinlogTable> tables) {
        tables.forEach(table ->
                table.cannotApply("a change to " + through + " may have reached it, as one to a MERGE table does"));
    }

    private List<BinlogTable> reached(TableName name, BinlogPosition commit) {
        Union union = candidates.isEmpty() ? Union.NONE : union(name, commit);
        return union.equals(Union.NONE)
                ? List.of()
                : candidates.stream()
                        .filter(table -> table.takes(commit))
                        .filter(table ->
                                !union.isKnownAt(commit) || !Collections.disjoint(table.names(), union.members()))
                        .toList();
    }

    private Union union(TableName name, BinlogPosition commit) {
        return unions.computeIfAbsent(name, any -> {
            Union now = server.ask("Cannot read the definition of " + name, connection -> read(connection, name));
            if (now.members().isEmpty()) {
                return now;
            }
            BinlogPosition[] since = {BinlogPosition.ORIGIN};
            log.scan(commit, server.head(), (effect, end) -> since[0] = redefines(effect, name) ? end : since[0]);
            return new Union(now.members(), since[0]);
        });
    }

    private Union read(Connection connection, TableName name) throws SQLException {
        if (Sql.exists(connection, IS_ORDINARY, name.schema(), name.name())) {
            return Union.NONE;
        }
        try {
            String text = Sql.list(connection, "SHOW CREATE TABLE " + Names.quote(name), row -> row.getString(2))
                    .get(0);
            List<Token> union = Lexer.split(text).rest().stream()
                    .dropWhile(token -> !token.is("UNION"))
                    .toList();
            return union.isEmpty()
                    ? Union.UNKNOWN
                    : new Union(new Names(name.schema(), server::fold).candidates(union), BinlogPosition.ORIGIN);
        } catch (SQLException e) {
            if (ServerErrors.isDenied(e) || (ServerErrors.isMissingTable(e) && !server.inScope(name.schema()))) {
                return Union.NONE;
            }
            if (ServerErrors.isMissingTable(e) || e.getErrorCode() == MEMBER_MISSING) {
                return Union.UNKNOWN;
            }
            throw e;
        }
    }

    private static boolean redefines(Effect effect, TableName name) {
        return Lineage.touches(effect, name) || name.equals(Lineage.arrival(effect));
    }
}

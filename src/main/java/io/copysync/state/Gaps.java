package io.copysync.state;

import static java.util.stream.Collectors.toMap;

import io.copysync.event.TableShare;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.support.StoredFormat;
import java.sql.SQLException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Stores the times for which a table that keeps its past may lack states, because the log was gone or could not be applied.
 * A gap is open until the table's next copy. Every method works in the session's transaction.
 */
public final class Gaps {
    private static final Logger LOG = LoggerFactory.getLogger(Gaps.class);
    private static final StoredFormat<OfTable> FORMAT = StoredFormat.of(OfTable.class, 1);
    private static final String PREFIX = "gaps/";

    /**
     * The names of these components are the stored format. Times are in ISO 8601, in UTC.
     *
     * @param from null if the table has recorded no time before it
     * @param to the time of the copy that ended it, or null while it is open
     */
    public record Gap(@Nullable String from, @Nullable String to, String why) {}

    /** A table's gaps, oldest first. */
    record OfTable(TableShare table, List<Gap> gaps) {}

    private final StateSession session;
    private final StateTable state;

    public Gaps(StateSession session) {
        this.session = session;
        this.state = session.state();
    }

    public Map<TableShare, List<Gap>> all() throws SQLException {
        return state.under(session.connection(), PREFIX, FORMAT).values().stream()
                .collect(toMap(OfTable::table, OfTable::gaps, (one, other) -> one, LinkedHashMap::new));
    }

    /**
     * Opens a gap, unless one is open or the table keeps no past.
     *
     * @param from the first commit that is lacking, or null to take the last time that the table has recorded
     */
    public void open(TableShare table, @Nullable Instant from, String why) throws SQLException {
        List<Gap> gaps = of(table);
        if (!gaps.isEmpty() && gaps.get(gaps.size() - 1).to() == null) {
            return;
        }
        KeepingStore.Entry kept =
                new KeepingStore(state).read(session.connection()).get(table);
        if (kept != null && kept.keep().keepsPast()) {
            LOG.warn("{} may lack states up to its next copy, since {}. copysync status shows this gap.", table, why);
            gaps.add(new Gap(from == null ? lastRecorded(kept) : from.toString(), null, why));
            put(table, gaps);
        }
    }

    /** Ends the open gap, if there is one, at the time of a copy. */
    public void close(TableShare table, Instant copiedAt) throws SQLException {
        List<Gap> gaps = of(table);
        if (gaps.stream().anyMatch(gap -> gap.to() == null)) {
            gaps.replaceAll(gap -> gap.to() == null ? new Gap(gap.from(), copiedAt.toString(), gap.why()) : gap);
            put(table, gaps);
        }
    }

    public void rename(TableShare from, TableShare to) throws SQLException {
        put(to, of(from));
        forget(from);
    }

    public void forget(TableShare table) throws SQLException {
        put(table, List.of());
    }

    private List<Gap> of(TableShare table) throws SQLException {
        return new ArrayList<>(state.get(session.connection(), PREFIX + StateTable.key(table), FORMAT)
                .map(OfTable::gaps)
                .orElse(List.of()));
    }

    private void put(TableShare table, List<Gap> gaps) throws SQLException {
        state.put(
                session.connection(),
                PREFIX + StateTable.key(table),
                gaps.isEmpty() ? null : FORMAT.write(new OfTable(table, gaps)));
    }

    private @Nullable String lastRecorded(KeepingStore.Entry kept) throws SQLException {
        String table = Sql.quote(kept.table());
        if (!Sql.exists(
                session.connection(),
                "SELECT 1 WHERE pg_catalog.to_regclass(" + Sql.literal(table) + ") IS NOT NULL")) {
            return null;
        }
        String query =
                "SELECT at FROM (SELECT pg_catalog.max(%s) AS at FROM %s AS t WHERE %s) AS last WHERE at IS NOT NULL"
                        .formatted(
                                "greatest(" + String.join(", ", kept.keep().columns()) + ")",
                                table,
                                Tenancy.of(kept.share()).rows());
        return Sql.list(
                        session.connection(),
                        query,
                        row -> row.getObject(1, OffsetDateTime.class)
                                .toInstant()
                                .toString())
                .stream()
                .findFirst()
                .orElse(null);
    }
}

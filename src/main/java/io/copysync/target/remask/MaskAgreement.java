package io.copysync.target.remask;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.shape.mask.HeldMasks;
import io.copysync.shape.mask.Mask;
import io.copysync.state.StateTable;
import io.copysync.target.TargetSession;
import io.copysync.target.footprint.Footprint;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Makes all that write one column of a shared table give it the same mask. Syncs are restarted one by one, so a sync that
 * has written the column may be the first to change its mask. The others then stop until they have that mask too.
 */
final class MaskAgreement {
    /** Its footprints and masks are read when they are first needed. */
    private record Sync(String name, Footprints footprints, MaskLedger masks, boolean mentionsMasks) {}

    /** A source table of this sync, and the target table that it is written to. */
    private record Writer(TableName source, Table table) {}

    private final TargetSession session;
    private final Sync own;
    private final Map<TableName, Map<TableShare, Writer>> ownWriters = new HashMap<>();
    private @Nullable List<Sync> others;

    MaskAgreement(TargetSession session, Footprints footprints, MaskLedger masks) {
        this.session = session;
        this.own = new Sync(session.state().syncName(), footprints, masks, true);
    }

    /** Call it before anything is done to the table's rows. */
    void require(Table table, TableName source) throws SQLException {
        TableShare share = table.share();
        Map<TableShare, Writer> writers = ownWriters.computeIfAbsent(table.name(), name -> new HashMap<>());
        writers.put(share, new Writer(source, table));
        for (Writer other : writers.values()) {
            for (Column theirs : other.table.columns()) {
                Optional<Column> mine = table.columns().stream()
                        .filter(column -> column.name().equals(theirs.name()))
                        .findAny();
                if (mine.isPresent() && !Objects.equals(Mask.labelOf(mine.get()), Mask.labelOf(theirs))) {
                    throw disagreement(table, source, mine.get(), other.source.toString(), Mask.labelOf(theirs));
                }
            }
        }
        boolean masks = table.columns().stream().anyMatch(column -> Mask.labelOf(column) != null);
        List<Sync> rivals =
                others().stream().filter(other -> masks || other.mentionsMasks).toList();
        Optional<TargetTable> found = rivals.isEmpty() ? Optional.empty() : session.table(table.name());
        if (found.isPresent() && !session.settings().loosensRules()) {
            for (Sync other : rivals) {
                requireOf(other, table, source, found.get());
            }
        }
    }

    private void requireOf(Sync other, Table table, TableName source, TargetTable found) throws SQLException {
        Map<String, Optional<String>> before = labels(own, found).getOrDefault(table.share(), Map.of());
        for (Map<String, Optional<String>> share : labels(other, found).values()) {
            for (Column column : table.columns()) {
                Optional<String> mine = Optional.ofNullable(Mask.labelOf(column));
                Optional<String> theirs = share.getOrDefault(column.name(), mine);
                Optional<String> mineBefore = before.get(column.name());
                boolean leads =
                        mine.isPresent() && mineBefore != null && (theirs.isEmpty() || !mineBefore.equals(mine));
                if (!theirs.equals(mine) && !leads) {
                    throw disagreement(table, source, column, "the sync '" + other.name + "'", theirs.orElse(null));
                }
            }
        }
    }

    /** For each of a sync's shares of a table, the latest mask of each column that it has written there and not left behind. */
    private static Map<TableShare, Map<String, Optional<String>>> labels(Sync sync, TargetTable found)
            throws SQLException {
        Map<TableShare, Map<String, Optional<String>>> shares = new HashMap<>();
        for (Footprint.Feed feed :
                sync.footprints.in(found).map(Footprint::feeds).orElse(List.of())) {
            TableShare share = new TableShare(found.name(), feed.origin());
            Map<String, HeldMasks> held = sync.masks.of(share);
            Map<String, Optional<String>> columns = new HashMap<>();
            feed.columns().stream()
                    .filter(column -> !feed.heirs().containsKey(column))
                    .forEach(column -> columns.put(
                            column,
                            Optional.ofNullable(
                                    held.getOrDefault(column, HeldMasks.NONE).latest())));
            shares.put(share, columns);
        }
        return shares;
    }

    private List<Sync> others() throws SQLException {
        if (others == null) {
            List<StateTable> states = session.state().others(session.connection());
            // Every release has stored a mask under its label. One query finds the syncs that have any.
            String query = states.stream()
                    .map(state -> "EXISTS (SELECT 1 FROM " + state.table() + " WHERE strpos(value, '\"mask ') > 0)")
                    .collect(joining(", ", "SELECT pg_catalog.unnest(ARRAY[", "])"));
            List<Boolean> masking =
                    states.isEmpty() ? List.of() : Sql.list(session.connection(), query, row -> row.getBoolean(1));
            others = IntStream.range(0, states.size())
                    .mapToObj(i -> new Sync(
                            states.get(i).syncName(),
                            new Footprints(session, states.get(i)),
                            new MaskLedger(session, states.get(i)),
                            masking.get(i)))
                    .toList();
        }
        return others;
    }

    private static NeedsAttentionException disagreement(
            Table table, TableName source, Column column, String other, @Nullable String theirs) {
        return new NeedsAttentionException(("%s.%s in the target gets %s from %s, and would get %s from %s."
                        + "\nGive both the same mask and mask.secret. To unmask the column, run each once with --loosen-rules.")
                .formatted(table.name(), column.name(), values(theirs), other, values(Mask.labelOf(column)), source));
    }

    private static String values(@Nullable String label) {
        return label == null ? "clear values" : "the " + label;
    }
}

package io.copysync.cleanup;

import io.copysync.config.Settings;
import io.copysync.event.Keeping;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.state.StateTable;
import io.copysync.state.TableClaims;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.footprint.Footprint;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.wiring.Engines;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds a sync's {@link Leftover}s, from the stored state of all the target's syncs and from its catalog. An
 * instance reads the state once, in the session's transaction.
 */
public final class Leftovers {
    private static final String UNPROVEN = "Nothing records that this sync made it, so prune leaves it.";

    /** What another sync has stored. */
    private record OtherSync(Footprints footprints, Map<TableShare, TableState> states) {}

    private final TargetSession session;
    private final ShapeRules rules;
    private final Footprints footprints;
    private final Map<TableShare, TableState> states;
    private final List<OtherSync> others = new ArrayList<>();
    private final Set<TableName> claimedByOthers;

    Leftovers(TargetSession session, ShapeRules rules) throws SQLException {
        this.session = session;
        this.rules = rules;
        this.footprints = new Footprints(session, session.state());
        this.states = new TableStateStore(session).tables();
        for (StateTable other : session.state().others(session.connection())) {
            others.add(
                    new OtherSync(new Footprints(session, other), TableStateStore.read(session.connection(), other)));
        }
        this.claimedByOthers = new TableClaims(session.state())
                .writtenByOthers(
                        session.connection(),
                        footprints.all().stream().map(Footprint::table).toList());
    }

    /** Changes nothing. There are none if the target has no such sync. */
    public static List<Leftover> find(Settings settings) {
        try (Target target = Target.open(settings, Engines.newResources());
                TargetSession session = target.session()) {
            return find(session, new ShapeRules(settings));
        }
    }

    /** Finds them on an open session. */
    public static List<Leftover> find(TargetSession session, ShapeRules rules) {
        return session.call(
                TableStateStore.READING,
                () -> new TableStateStore(session).exists() ? new Leftovers(session, rules).all() : List.of());
    }

    /** Those that the sync may remove, and that are left over although no rule excludes them. */
    public static List<Leftover> droppedAmong(TargetSession session, ShapeRules rules, List<Leftover> found) {
        return found.isEmpty()
                ? found
                : session.call(TableStateStore.READING, () -> {
                    Leftovers leftovers = new Leftovers(session, rules);
                    List<FedShare> shares = leftovers.footprints.all().stream()
                            .flatMap(footprint -> leftovers.shares(footprint).stream())
                            .toList();
                    return found.stream()
                            .filter(leftover -> leftover.obstacle() == null
                                    && shares.stream().noneMatch(share -> share.excludes(leftover, rules)))
                            .toList();
                });
    }

    List<Leftover> all() throws SQLException {
        List<TableName> tables = footprints.all().stream()
                .filter(this::mayHaveSome)
                .map(Footprint::table)
                .sorted(Comparator.comparing(TableName::toString))
                .toList();
        List<Leftover> all = new ArrayList<>();
        session.withPrefetched(tables, () -> {
            for (TableName table : tables) {
                all.addAll(in(table));
            }
        });
        return all;
    }

    /** A table's leftovers, with its origins before the table itself. */
    List<Leftover> in(TableName table) throws SQLException {
        Optional<TargetTable> found = existing(table);
        Optional<Footprint> footprint = found.isEmpty() ? Optional.empty() : footprints.in(found.get());
        if (footprint.isEmpty() || claimedByOthers.contains(table)) {
            return List.of();
        }
        List<FedShare> own = shares(footprint.get());
        List<FedShare> foreign = foreignShares(found.get());
        if (foreign.stream().anyMatch(share -> share.isFed() && share.share().origin() == null)) {
            return List.of();
        }
        List<Leftover> leftovers = new ArrayList<>();
        for (FedShare share : own) {
            if (!share.isFed() && share.share().origin() != null) {
                Leftover rows = new Leftover(table, share.share().origin(), null, null);
                leftovers.add(
                        share.hasForeignRows()
                                ? rows.leftAlone("Some were there before this sync, so prune leaves them.")
                                : rows);
            }
        }
        List<FedShare> known = Stream.concat(own.stream(), foreign.stream()).toList();
        Predicate<String> fed =
                column -> known.stream().anyMatch(share -> share.columns().contains(column));
        List<Leftover> structure = List.of();
        if (own.stream().anyMatch(FedShare::isFed) || !foreign.isEmpty()) {
            structure = columns(found.get(), footprint.get(), own, fed);
        } else if (leftovers.isEmpty()
                || (footprint.get().made() && own.stream().noneMatch(FedShare::hasForeignRows))) {
            structure = List.of(wholeTable(found.get(), footprint.get()));
        }
        if (structure.stream().anyMatch(leftover -> leftover.origin() == null)
                && hasUnknownOrigin(found.get(), known)) {
            structure = columns(found.get(), footprint.get(), own, column -> true);
        }
        leftovers.addAll(structure);
        return leftovers;
    }

    /**
     * A sync whose state this role cannot read, or that was dropped, shows only in the rows. The key starts with the origin,
     * so each step to the next origin is one look-up.
     */
    private boolean hasUnknownOrigin(TargetTable found, List<FedShare> known) throws SQLException {
        if (!found.attributes().containsKey(Keeping.ORIGIN)
                || !Sql.exists(
                        session.connection(),
                        "SELECT 1 WHERE pg_catalog.has_table_privilege(?::oid, 'SELECT')",
                        found.oid())) {
            return false;
        }
        List<@Nullable String> origins =
                known.stream().map(share -> share.share().origin()).toList();
        // Without an origin, the column is one of the source's own.
        if (origins.stream().anyMatch(Objects::isNull)) {
            return false;
        }
        String first = "SELECT pg_catalog.min(_origin::pg_catalog.text) FROM " + Sql.quote(found.name());
        for (String origin = Sql.text(session.rowConnection(), first);
                origin != null;
                origin = Sql.text(
                        session.rowConnection(),
                        first + " WHERE _origin::pg_catalog.text OPERATOR(pg_catalog.>) ?",
                        origin)) {
            if (!origins.contains(origin)) {
                return true;
            }
        }
        return false;
    }

    /** The shares that are no longer fed, and whose table someone has dropped or replaced. */
    List<FedShare> vanished() throws SQLException {
        List<FedShare> vanished = new ArrayList<>();
        for (Footprint footprint : footprints.all()) {
            List<FedShare> shares = shares(footprint);
            if (shares.stream().noneMatch(FedShare::isFed)) {
                Optional<TargetTable> found = existing(footprint.table());
                if (found.isEmpty() || footprints.in(found.get()).isEmpty()) {
                    vanished.addAll(shares);
                }
            }
        }
        return vanished;
    }

    List<FedShare> shares(Footprint footprint) {
        return FedShare.in(footprint, states, rules);
    }

    Footprints footprints() {
        return footprints;
    }

    Optional<TargetTable> existing(TableName table) throws SQLException {
        return Footprints.existing(session, table);
    }

    private boolean mayHaveSome(Footprint footprint) {
        List<FedShare> shares = shares(footprint);
        return shares.isEmpty()
                ? footprint.hasFed(Keeping.ORIGIN)
                : shares.stream()
                        .anyMatch(share ->
                                !share.columns().containsAll(footprint.columns().keySet()));
    }

    private List<FedShare> foreignShares(TargetTable found) throws SQLException {
        List<FedShare> shares = new ArrayList<>();
        for (OtherSync other : others) {
            other.footprints.in(found).ifPresent(theirs -> shares.addAll(FedShare.in(theirs, other.states, null)));
        }
        return shares;
    }

    private static Leftover wholeTable(TargetTable found, Footprint footprint) {
        Leftover table = new Leftover(found.name(), null, null, null);
        if (!footprint.made()) {
            return table.leftAlone(UNPROVEN);
        }
        return found.attributes().keySet().stream()
                .filter(column -> !footprint.made(column))
                .findFirst()
                .map(own -> table.leftAlone("This sync did not make its column " + own + ", so prune leaves it."))
                .orElse(table);
    }

    /** A column that another origin still feeds stays, and only the values in this origin's rows are left over. */
    private static List<Leftover> columns(
            TargetTable found, Footprint footprint, List<FedShare> own, Predicate<String> fed) {
        List<Leftover> leftovers = new ArrayList<>();
        for (TargetTable.Attribute attribute : found.attributes().values()) {
            String column = attribute.name();
            List<FedShare> stopped = own.stream()
                    .filter(share -> share.hasStoppedFeeding(column))
                    .toList();
            Leftover whole = new Leftover(found.name(), null, column, null);
            if (fed.test(column)) {
                // The target computes a generated column, so no origin has values of its own there.
                stopped.stream()
                        .filter(share -> share.share().origin() != null && !attribute.generated())
                        .forEach(share -> leftovers.add(values(share, column)));
            } else if (footprint.made(column) && footprint.hasFed(column)) {
                leftovers.add(whole);
            } else if (!stopped.isEmpty()) {
                leftovers.add(whole.leftAlone(UNPROVEN));
            }
        }
        return leftovers;
    }

    private static Leftover values(FedShare share, String column) {
        Leftover values = new Leftover(share.share().table(), share.share().origin(), column, null);
        return share.hasForeignRows()
                ? values.leftAlone("Some rows were there before this sync, so prune leaves them.")
                : values;
    }
}

package io.copysync.cleanup;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.admin.CatchUp;
import io.copysync.config.Glob;
import io.copysync.config.Settings;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.ledger.SurveyScreen;
import io.copysync.pipeline.Quantities;
import io.copysync.shape.ShapeRules;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.source.wiring.LiveSources;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.sync.wiring.RunHooks;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetterCache;
import io.copysync.target.deadletter.DeadLetterFold;
import io.copysync.target.footprint.Footprint;
import io.copysync.target.remask.PlannerSamples;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.wiring.Engines;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Removes all that the target keeps of a row that the source has deleted. A live sync first catches up, so that no
 * change to the row is left in the log to bring it back. So nothing needs to remember the key.
 */
public final class Erasure {
    /**
     * What was removed from one share.
     *
     * @param rows versions and kept deletes
     * @param keeps whether the share keeps deleted rows, so that finding none points to a wrong key
     */
    public record Erased(TableShare share, long rows, int deadLetters, boolean keeps) {}

    private final Settings settings;
    private final ShapeRules rules;
    private final TargetSession session;
    private final TableStateStore store;
    private final String table;
    private final List<String> key;

    private Erasure(Settings settings, TargetSession session, String table, List<String> key) {
        this.settings = settings;
        this.rules = new ShapeRules(settings);
        this.session = session;
        this.store = new TableStateStore(session);
        this.table = table;
        this.key = key;
    }

    /**
     * Erases one row in one transaction, from every share that its table has gone to.
     *
     * @param table its name in the source, or else in the target
     * @param key the clear values, in the order of the source's key
     */
    public static List<Erased> run(Settings settings, String table, List<String> key) {
        try (Target target = Target.open(settings, Engines.newResources());
                TargetSession session = target.session()) {
            return new Erasure(settings, session, table, key).run();
        }
    }

    private List<Erased> run() {
        store.refuseUnknownName();
        SurveyScreen.requireRules(session, settings);
        Optional<String> identity = session.call(TableStateStore.READING, store::source);
        List<SourceTable> sources =
                identity.isEmpty() || RunHooks.endOf(session).isPresent() ? List.of() : catchUp(identity.get());
        List<Erased> all = session.callAmongOthers("Cannot erase the row in the target", () -> {
            DeadLetterCache cache = new DeadLetterCache(session);
            DeadLetterFold letters = cache.current();
            List<KeptRow> rows = find(sources);
            if (rows.isEmpty()) {
                throw new SettingsException("This sync has written no table " + table
                        + " that the target still has.\nSee its tables:  copysync status");
            }
            List<Erased> erased = new ArrayList<>();
            for (KeptRow row : rows) {
                erased.add(row.erase(letters));
            }
            cache.store();
            return erased;
        });
        all.stream()
                .map(erased -> erased.share().table())
                .distinct()
                .forEach(name -> PlannerSamples.renewAfterRemoval(session, name));
        return all;
    }

    /** Returns the source's tables, once all that it has committed so far is in the target. */
    private List<SourceTable> catchUp(String identity) {
        try (LiveSource source = LiveSources.open(settings, rules)) {
            if (!identity.equals(source.identity())) {
                throw new NeedsAttentionException(
                        "The sync '%s' reads %s, and source.url leads to %s.\nGive the sync's own URL."
                                .formatted(session.state().syncName(), identity, source.identity()));
            }
            List<SourceTable> before = source.describe().tables();
            session.run(TableStateStore.READING, () -> {
                refuseOtherSettings();
                // This refuses a wrong key or secret before anything is written.
                find(before);
            });
            String head = source.head();
            Predicate<TargetSession> caughtUp = looking -> looking.call(TableStateStore.READING, () -> {
                TableStateStore stored = new TableStateStore(looking);
                return stored.checkpoint()
                                .filter(position -> source.compare(position, head) >= 0)
                                .isPresent()
                        && stored.isSettled();
            });
            try {
                new CatchUp(settings, Engines.newResources())
                        .run(caughtUp, "Waiting for the running sync to apply what is still in the log.");
            } catch (NeedsAttentionException e) {
                // A pending table makes a catch-up fail although all the others have caught up.
                if (!caughtUp.test(session)) {
                    throw e;
                }
            }
            return source.describe().tables();
        }
    }

    /** Catching up under other settings would send the rows to other tables. */
    private void refuseOtherSettings() throws SQLException {
        for (TableState state : store.tables().values()) {
            if (state.isHeld()
                    && !(rules.wouldInclude(state.source())
                            && rules.share(state.source()).equals(state.target()))) {
                throw new SettingsException(("The sync writes %s to %s, and these settings do not."
                                + "\nGive the settings that it last ran with, or first run it with these.")
                        .formatted(state.source(), state.target()));
            }
        }
    }

    private List<KeptRow> find(List<SourceTable> sources) throws SQLException {
        Leftovers written = new Leftovers(session, rules);
        List<KeptRow> rows = new ArrayList<>();
        for (FedShare share : chosen(written)) {
            TableState state = share.state();
            if (state != null && state.isPending()) {
                throw new NeedsAttentionException(share.source() + " is pending, so its changes cannot be applied and"
                        + " nothing was erased. Mend that first:\n"
                        + state.phase().detail());
            }
            Optional<TargetTable> found = written.existing(share.share().table());
            if (found.isPresent() && written.footprints().in(found.get()).isPresent()) {
                RowKey rowKey = new RowKey(session, rules, share, key);
                Optional<Table> live = sources.stream()
                        .map(SourceTable::table)
                        .filter(source -> share.isFed() && source.name().equals(share.source()))
                        .findFirst();
                Map<String, String> values = live.isPresent()
                        ? rowKey.through(rules.map(live.get(), session.catalog()::baseTypes))
                        : rowKey.stored(found.get());
                rows.add(new KeptRow(session, share, found.get(), values));
            }
        }
        return rows;
    }

    /** Equal keys in different source tables are different rows, so the name must single out one of those. */
    private List<FedShare> chosen(Leftovers written) throws SQLException {
        List<FedShare> all = new ArrayList<>();
        for (Footprint footprint : written.footprints().all()) {
            all.addAll(written.shares(footprint));
        }
        List<FedShare> named = matching(all, share -> Glob.matches(table, share.source()));
        if (named.isEmpty()) {
            named = matching(
                    all,
                    share -> Glob.matches(table, share.share().table())
                            || Glob.matches(
                                    table,
                                    table.contains(".")
                                            ? share.share().toString()
                                            : share.share().label()));
        }
        List<TableName> sources =
                named.stream().map(FedShare::source).distinct().toList();
        // A log's table may have been replayed under several origins, each from another database.
        boolean severalFed = named.stream().filter(FedShare::isFed).count() > 1;
        if (sources.size() > 1 || severalFed) {
            throw new SettingsException("%s fits several tables, whose rows are different ones.\nName one of these: %s"
                    .formatted(
                            table,
                            Quantities.names(named.stream()
                                    .map(share -> (sources.size() > 1 ? share.source() : share.share()).toString())
                                    .distinct()
                                    .sorted()
                                    .toList())));
        }
        List<FedShare> picked = named;
        return matching(all, share -> picked.contains(share) || (!share.isFed() && sources.contains(share.source())));
    }

    private static List<FedShare> matching(List<FedShare> shares, Predicate<FedShare> wanted) {
        return shares.stream().filter(wanted).toList();
    }
}

package io.copysync.ledger;

import static java.util.stream.Collectors.toSet;

import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.ledger.stored.LedgerEntry;
import io.copysync.ledger.stored.Protection;
import io.copysync.ledger.stored.RuleKind;
import io.copysync.ledger.stored.RuleLedger;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Outline;
import io.copysync.source.live.SourceTable;
import io.copysync.state.StateSession;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Guards a live source's rules: it makes each table pending whose data has left the reach of its rules. */
public final class SurveyScreen {
    private final RuleLedger ledger;
    private final RuleGuard guard;
    private final Consumer<RuleGuard> store;
    private final List<Finding> suspicions = new ArrayList<>();

    SurveyScreen(Settings settings, RuleLedger ledger, Consumer<RuleGuard> store) {
        this.ledger = ledger;
        this.guard = new RuleGuard(settings, ledger);
        this.store = store;
    }

    /** Reads the rules that the session's sync has stored, if it has run. */
    public static SurveyScreen read(StateSession session, Settings settings) {
        LedgerStore store = new LedgerStore(session);
        return new SurveyScreen(settings, store.read(), store::write);
    }

    /** For a sync that has stored nothing, and will store nothing through this. */
    public static SurveyScreen ofNewSync(Settings settings) {
        return new SurveyScreen(settings, new RuleLedger(Map.of()), guard -> {});
    }

    /** Stops if the settings lack a rule of the sync. This is for a command that changes rows without a survey. */
    public static void requireRules(StateSession session, Settings settings) {
        read(session, settings).adoptRules(null).guard.requireRulesOfKnownTables();
    }

    /**
     * Stops if the settings lack a rule of the sync. This is for a command that stores a request, and whose run then surveys
     * the source. An earlier release's state names no rules, so there the tables must tell.
     */
    public static void requireRulesBeforeSurvey(StateSession session, Settings settings) {
        LedgerStore store = new LedgerStore(session);
        RuleGuard guard = new RuleGuard(settings, store.read());
        guard.adoptRules(null);
        if (store.isUpgrading()) {
            guard.requireRulesOfKnownTables();
        }
    }

    /**
     * Stops if the settings lack a rule of the sync, as far as that shows without the source.
     *
     * @param functions the patterns of the program's row functions, or null if this command writes no row itself
     */
    public SurveyScreen adoptRules(@Nullable List<String> functions) {
        guard.adoptRules(functions);
        return this;
    }

    /**
     * Returns the survey with the tables made pending that may not be synced as they are. It stops instead if the
     * settings lack a rule, or if a table would lose states from its history while it waits.
     *
     * @param allTables is asked only if the sync has rules
     * @param synced what the sync has stored about its tables, by their ids
     */
    public LiveSource.Survey screen(
            Supplier<List<Outline>> allTables, LiveSource.Survey survey, Map<String, LiveSource.Known> synced) {
        if (guard.isIdle()) {
            return survey;
        }
        Map<TableName, Exposure> exposures = review(outlines(allTables.get(), survey), survey);
        Set<TableName> flowing = synced.values().stream()
                .filter(table -> table.position() != null)
                .map(LiveSource.Known::name)
                .collect(toSet());
        Set<TableName> inUse = ledger.tables().keySet();
        List<SourceTable> admitted = new ArrayList<>();
        List<Exposure> stopping = new ArrayList<>();
        Map<TableName, String> pending = new LinkedHashMap<>(survey.pending());
        for (SourceTable table : survey.tables()) {
            TableName name = table.table().name();
            Exposure exposure = exposures.get(name);
            if (exposure == null) {
                admitted.add(table);
                continue;
            }
            LiveSource.Known known = synced.get(table.id());
            TableName former = known == null ? name : known.name();
            if (exposure.lacksRule(guard.coverage()) || (flowing.contains(former) && keeps(name))) {
                stopping.add(exposure);
            }
            // A renamed table waits under its old name, so that the target can still follow the rename.
            pending.put(inUse.contains(former) ? name : former, exposure.message(guard.coverage()));
        }
        guard.refuse(stopping);
        return new LiveSource.Survey(admitted, pending);
    }

    /**
     * Returns the survey with the tables made pending that hide a column, and whose columns have changed since the sync saw them.
     * Call it before {@link #screen} if no sync has followed the source so far, since only a sync learns of renames.
     */
    public LiveSource.Survey withoutReshaped(LiveSource.Survey survey) {
        if (!ledger.isKept()) {
            // An earlier release's state does not tell the order of a table's columns.
            return survey;
        }
        return survey.holdingBack(table -> Optional.ofNullable(
                        ledger.tables().get(table.table().name()))
                .filter(seen ->
                        seen.protections().stream().anyMatch(each -> each.kind().isForColumn())
                                && !seen.columns().equals(table.table().columnNames()))
                .map(seen ->
                        "Its columns have changed since the sync last ran, and a hidden one may have another name now."
                                + "\nLet the sync follow that first:  copysync run --until-caught-up"));
    }

    /** The rules that are known to be spelled right, as the user writes them. */
    public Set<String> matchedRules() {
        return guard.matchedRules();
    }

    /** What these settings let pass that was hidden, and what looked like hidden data when the rules were first given. */
    public List<Finding> warnings() {
        List<Finding> warnings = new ArrayList<>(guard.released());
        warnings.addAll(suspicions);
        return warnings;
    }

    /** Stores the rules, and what the last survey has shown. */
    public void save() {
        store.accept(guard);
    }

    private Map<TableName, Exposure> review(List<Outline> outlines, LiveSource.Survey survey) {
        Set<String> ids =
                outlines.stream().map(Outline::id).filter(id -> !id.isEmpty()).collect(toSet());
        Set<TableName> names = outlines.stream().map(Outline::name).collect(toSet());
        Set<TableName> vanished = ledger.tables().values().stream()
                .filter(entry -> !ids.contains(entry.id()) && !names.contains(entry.name()))
                .map(LedgerEntry::name)
                .collect(toSet());
        // The user has written the first rules for the tables as they are, so none of those counts as new.
        boolean first = ledger.tables().isEmpty();
        for (Outline table : outlines) {
            // A table may have had a name only between two surveys, and then only the rules tell what that meant.
            table.formerNames()
                    .forEach(former -> ledger.tables()
                            .computeIfAbsent(former, name -> guard.entry(Outline.of(name, table.columns()), Set.of())));
        }
        Heritage heritage = guard.heritage(outlines, vanished);
        ledger.tables().clear();
        Map<TableName, List<Column>> typed = new HashMap<>();
        survey.tables()
                .forEach(each -> typed.put(each.table().name(), each.table().columns()));
        Map<TableName, Exposure> exposures = new HashMap<>();
        for (Outline table : outlines) {
            Set<Protection> owed = heritage.proven(table);
            if (first) {
                guard.exposure(table.name(), heritage.namesakes(table))
                        .ifPresent(found -> suspicions.add(found.asWarning()));
            } else {
                owed.addAll(heritage.lookalikes(table, false));
                owed.addAll(heritage.namesakes(table));
                owed.addAll(heritage.derivatives(table, typed.getOrDefault(table.name(), List.of())));
            }
            guard.review(table, owed).ifPresent(found -> exposures.put(table.name(), found));
        }
        return exposures;
    }

    private boolean keeps(TableName table) {
        LedgerEntry entry = ledger.tables().get(table);
        return entry != null && entry.has(RuleKind.KEEP);
    }

    /** All the source's tables. Those of the survey have the columns that it shows, since they are what is synced. */
    private static List<Outline> outlines(List<Outline> allTables, LiveSource.Survey survey) {
        Map<TableName, Outline> outlines = new LinkedHashMap<>();
        Map<String, TableName> names = new HashMap<>();
        for (Outline outline : allTables) {
            outlines.put(outline.name(), outline);
            names.put(outline.id(), outline.name());
        }
        for (SourceTable table : survey.tables()) {
            TableName name = table.table().name();
            if (!names.getOrDefault(table.id(), name).equals(name)) {
                throw new TransientException(name + " was renamed in the source while its catalog was being read.");
            }
            Outline surveyed = Outline.of(table.table());
            Outline listed = outlines.getOrDefault(name, surveyed);
            outlines.put(
                    name,
                    new Outline(
                            table.id(),
                            name,
                            surveyed.columns(),
                            surveyed.expressions().isEmpty() ? listed.expressions() : surveyed.expressions(),
                            listed.renamed().isEmpty() ? table.renamedColumns() : listed.renamed(),
                            listed.partitions(),
                            listed.ancestors(),
                            listed.formerNames()));
        }
        return List.copyOf(outlines.values());
    }
}

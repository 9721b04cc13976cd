package io.copysync.ledger;

import io.copysync.SettingsException;
import io.copysync.config.Settings;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.ledger.stored.LedgerEntry;
import io.copysync.ledger.stored.Protection;
import io.copysync.ledger.stored.RuleLedger;
import io.copysync.source.live.Outline;
import io.copysync.state.StateSession;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Guards the rules of a log or a job, whose tables come one by one. Such a table cannot wait and be copied later, so
 * what would make a live source's table pending is a stop here. Only the source's thread uses it.
 */
public final class LogScreen {
    private final RuleLedger ledger;
    private final RuleGuard guard;
    private final boolean firstRun;
    private final Set<TableName> excluded = new HashSet<>();
    private BiConsumer<String, @Nullable String> notes = (key, note) -> {};

    private LogScreen(Settings settings, RuleLedger ledger) {
        this.ledger = ledger;
        this.firstRun = ledger.tables().isEmpty();
        this.guard = new RuleGuard(settings, ledger);
    }

    /**
     * Stops if the settings lack a rule of the sync.
     *
     * @param functions the patterns of the program's row functions
     */
    public static LogScreen open(StateSession session, Settings settings, List<String> functions) {
        LedgerStore store = new LedgerStore(session);
        LogScreen screen = new LogScreen(settings, store.read());
        screen.guard.adoptRules(functions);
        // New rules wait for the log's first commit, so that one which is refused is not stored.
        if (settings.loosensRules() || store.isUpgrading()) {
            store.write(screen.guard);
        }
        return screen;
    }

    /** The rules that are known to be spelled right, as the user writes them. */
    public Set<String> matchedRules() {
        return guard.matchedRules();
    }

    /**
     * Stops unless the rules decide on all that an included table is owed.
     *
     * @param inTarget its columns that the target has already, which are therefore not new; empty if it has no such table
     */
    public void admit(Table table, Supplier<Optional<List<String>>> inTarget) {
        if (guard.isIdle()) {
            guard.save(notes);
            return;
        }
        LedgerEntry known = ledger.tables().get(table.name());
        if (known != null
                && table.columns().size() == table.key().size()
                && known.columns().containsAll(table.key())) {
            // A delete shows only the key, and says nothing about the other columns.
            guard.refuse(
                    guard.exposure(table.name(), known.protections()).stream().toList());
            return;
        }
        inTarget.get()
                .ifPresent(columns -> ledger.tables()
                        .merge(
                                table.name(),
                                new LedgerEntry("", table.name(), columns, Set.of()),
                                LogScreen::withColumnsOf));
        Outline outline = Outline.of(table);
        Heritage heritage = guard.heritage(List.of(outline), Set.of());
        Optional<Exposure> misspelled = guard.exposure(table.name(), Misspellings.in(outline, guard.unmatchedRules()));
        if (misspelled.isPresent()) {
            throw new SettingsException(misspelled.get().message(guard.coverage()));
        }
        Set<Protection> owed = heritage.proven(outline);
        owed.addAll(heritage.lookalikes(outline, firstRun));
        owed.addAll(heritage.namesakes(outline));
        owed.addAll(heritage.derivatives(outline, table.columns()));
        review(outline, owed);
    }

    /** Notes a table of which the log's reader has only given the name, since it is not included. */
    public void noteExcluded(TableName table) {
        if (excluded.add(table) && !guard.isIdle()) {
            LedgerEntry known = ledger.tables().get(table);
            Outline outline = Outline.of(table, known == null ? List.of() : known.columns());
            review(outline, guard.heritage(List.of(outline), Set.of()).proven(outline));
        }
    }

    public void renameTable(TableName from, TableName to) {
        follow(from, to, Map.of());
    }

    public void renameColumn(TableName table, String from, String to) {
        follow(table, table, Map.of(from, to));
    }

    /** Names where the ledger's changes go from now on. They must be stored with the commit of the rows that follow. */
    public void saveTo(BiConsumer<String, @Nullable String> remember) {
        notes = remember;
    }

    private void review(Outline table, Set<Protection> owed) {
        guard.refuse(guard.review(table, owed).stream().toList());
        guard.save(notes);
    }

    private void follow(TableName from, TableName to, Map<String, String> renamed) {
        if (guard.isIdle()) {
            return;
        }
        LedgerEntry known = ledger.tables().get(from);
        // A log may start with the rename, and then only the rules tell which columns matter.
        List<String> columns = Stream.of(
                        known == null ? List.<String>of() : known.columns(),
                        guard.columnsNamedFor(from),
                        renamed.keySet())
                .flatMap(Collection::stream)
                .distinct()
                .toList();
        LedgerEntry former = guard.entry(Outline.of(from, columns), known == null ? Set.of() : known.protections());
        Outline outline = Outline.of(
                to,
                columns.stream().map(name -> renamed.getOrDefault(name, name)).toList());
        Set<Protection> owed = guard.heritage(List.of(), Set.of()).renamed(former, outline, renamed);
        review(outline, owed);
    }

    private static LedgerEntry withColumnsOf(LedgerEntry entry, LedgerEntry other) {
        List<String> columns = Stream.concat(entry.columns().stream(), other.columns().stream())
                .distinct()
                .toList();
        return new LedgerEntry(entry.id(), entry.name(), columns, entry.protections());
    }
}

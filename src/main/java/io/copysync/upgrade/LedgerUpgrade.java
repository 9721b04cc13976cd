package io.copysync.upgrade;

import static java.util.stream.Collectors.toMap;

import io.copysync.config.Glob;
import io.copysync.config.Keys;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.ledger.stored.LedgerEntry;
import io.copysync.ledger.stored.Protection;
import io.copysync.ledger.stored.RuleKind;
import io.copysync.ledger.stored.RuleLedger;
import io.copysync.ledger.stored.RuleLedger.Standing;
import io.copysync.ledger.stored.RuleLedger.StoredRule;
import io.copysync.shape.Conditions;
import io.copysync.source.changelog.record.RecordingRules;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.state.Checkpoints;
import io.copysync.state.KeepingStore;
import io.copysync.state.StateSession;
import io.copysync.state.StateTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes a ledger from the state of release 0.2.0 or earlier. That tells what the rules did to each table, and of the
 * rules themselves only the exclusions. It works in the session's transaction.
 */
public final class LedgerUpgrade {
    private static final String EXCLUSION = "exclusion/";
    private static final String COLUMN_NOTE = Checkpoints.NOTE + "column-type/";
    private static final String FILTER_NOTE = Checkpoints.NOTE + "table-where/";
    private static final String FILTER_TEXT = "the rows where ";
    private static final String MASK = "mask ";
    private static final Pattern QUOTED = Pattern.compile("\"((?:[^\"]|\"\")*)\"");

    private final StateSession session;
    private final StateTable state;

    public LedgerUpgrade(StateSession session) {
        this.session = session;
        this.state = session.state();
    }

    /** Returns whether the state shows any rule. */
    public boolean fill(RuleLedger ledger) throws SQLException {
        Collection<TableState> tables = new TableStateStore(session).tables().values();
        Map<TableShare, KeepingStore.Entry> kept = new KeepingStore(state).read(session.connection());
        tables.stream()
                .filter(TableState::isHeld)
                .forEach(table -> ledger.tables().put(table.source(), entry(table, kept.get(table.target()))));
        state.under(session.connection(), COLUMN_NOTE).forEach((place, type) -> {
            if (type.startsWith(MASK)) {
                List<String> names = unquote(place);
                add(
                        ledger,
                        Protection.ofColumn(RuleKind.MASK, new TableName(names.get(0), names.get(1)), names.get(2)));
            }
        });
        for (String place : state.under(session.connection(), FILTER_NOTE).keySet()) {
            List<String> names = unquote(place);
            add(ledger, Protection.ofTable(RuleKind.FILTER, new TableName(names.get(0), names.get(1)), ""));
        }
        for (String rule : state.under(session.connection(), EXCLUSION).keySet()) {
            String pattern = rule.substring(rule.indexOf('=') + 1);
            boolean ofTables = rule.startsWith(Keys.EXCLUDE.key() + "=");
            // These rows stayed when their rule was removed. The entries cover the columns that are still excluded.
            boolean inForce = ofTables
                    && tables.stream().noneMatch(table -> !table.isGone() && Glob.matches(pattern, table.source()));
            ledger.rules()
                    .put(
                            rule,
                            new StoredRule(
                                    ofTables ? RuleKind.EXCLUDED_TABLE : RuleKind.EXCLUDED_COLUMN,
                                    inForce ? Standing.REQUIRED : Standing.OPTIONAL,
                                    true));
        }
        if (ledger.rules().isEmpty() && !ledger.protectsAnything()) {
            ledger.tables().clear();
            return false;
        }
        return true;
    }

    /** Fills a recording's ledger. A column that its layout lacks was excluded if the source still has it. */
    public static void fill(RuleLedger ledger, List<RecordingRules.Layout> layouts, LiveSource.Survey survey) {
        Map<TableName, List<String>> present =
                survey.tables().stream().map(SourceTable::table).collect(toMap(Table::name, Table::columnNames));
        for (RecordingRules.Layout layout : layouts) {
            TableName name = layout.table();
            Set<Protection> protections = new HashSet<>();
            layout.masked().forEach(column -> protections.add(Protection.ofColumn(RuleKind.MASK, name, column)));
            layout.lacking().stream()
                    .filter(present.getOrDefault(name, List.of())::contains)
                    .forEach(column -> protections.add(Protection.ofColumn(RuleKind.EXCLUDED_COLUMN, name, column)));
            List<String> columns = Stream.concat(layout.columns().stream(), layout.lacking().stream())
                    .toList();
            ledger.tables().put(name, new LedgerEntry(layout.id(), name, columns, protections));
        }
        if (!ledger.protectsAnything()) {
            ledger.tables().clear();
        }
    }

    /** Removes what the ledger replaces, and the text of each filter, which may name a person. */
    public void removeOriginals() throws SQLException {
        for (String rule : state.under(session.connection(), EXCLUSION).keySet()) {
            state.put(session.connection(), EXCLUSION + rule, null);
        }
        for (Map.Entry<String, String> note :
                state.under(session.connection(), FILTER_NOTE).entrySet()) {
            if (note.getValue().startsWith(FILTER_TEXT)) {
                String digest = Conditions.digest(note.getValue().substring(FILTER_TEXT.length()));
                state.put(session.connection(), FILTER_NOTE + note.getKey(), digest);
            }
        }
        // Reading a table's state turns its conditions into digests.
        TableStateStore store = new TableStateStore(session);
        for (TableState table : store.tables().values()) {
            if (!table.columns().applied().conditions().isEmpty()) {
                store.put(table);
            }
        }
    }

    private static LedgerEntry entry(TableState table, KeepingStore.@Nullable Entry kept) {
        TableName name = table.source();
        TableState.Shape shape = table.columns();
        Set<Protection> protections = new HashSet<>();
        List<String> columns = new ArrayList<>(shape.excluded());
        columns.forEach(column -> protections.add(Protection.ofColumn(RuleKind.EXCLUDED_COLUMN, name, column)));
        for (String inTarget : shape.all()) {
            String column = shape.applied().origins().getOrDefault(inTarget, inTarget);
            columns.add(column);
            if (shape.applied().conversions().getOrDefault(inTarget, "").startsWith(MASK)) {
                protections.add(Protection.ofColumn(RuleKind.MASK, name, column));
            }
        }
        if (!shape.applied().conditions().isEmpty()) {
            protections.add(Protection.ofTable(RuleKind.FILTER, name, ""));
        }
        if (kept != null && kept.keep().keepsPast()) {
            protections.add(Protection.ofTable(RuleKind.KEEP, name, ""));
        }
        if (kept != null && kept.columns().contains(Keeping.SYNCED_AT)) {
            protections.add(Protection.ofTable(RuleKind.TIMESTAMPS, name, ""));
        }
        return new LedgerEntry(table.id(), name, columns, protections);
    }

    private static void add(RuleLedger ledger, Protection protection) {
        TableName name = protection.ruledTable();
        LedgerEntry known = ledger.tables().get(name);
        Set<Protection> all = new HashSet<>(known == null ? Set.of() : known.protections());
        all.add(protection);
        List<String> columns = all.stream()
                .map(Protection::column)
                .filter(column -> !column.isEmpty())
                .toList();
        ledger.tables().put(name, new LedgerEntry("", name, columns, all));
    }

    private static List<String> unquote(String quoted) {
        return QUOTED.matcher(quoted)
                .results()
                .map(name -> name.group(1).replace("\"\"", "\""))
                .toList();
    }
}

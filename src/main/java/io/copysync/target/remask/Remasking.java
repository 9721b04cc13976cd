package io.copysync.target.remask;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.shape.mask.HeldMasks;
import io.copysync.shape.mask.Mask;
import io.copysync.state.TableState;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetterCache;
import io.copysync.target.footprint.Footprint;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.remask.MaskChange.Rows;
import io.copysync.target.remask.MaskChange.Rule;
import io.copysync.target.schema.ColumnMove;
import io.copysync.target.schema.TargetTable;
import io.copysync.upgrade.ReleasedFeeds;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the columns whose stored values lack the mask that the rules give now, and has each {@link MaskChange} carried
 * out. It works in the session's transaction, and must be discarded if that is rolled back.
 */
public final class Remasking {
    private static final Logger LOG = LoggerFactory.getLogger(Remasking.class);

    private final TargetSession session;
    private final Footprints footprints;
    private final DeadLetterCache letters;
    private final MaskLedger ledger;
    private final Set<TableName> remasked = new LinkedHashSet<>();
    private final MaskAgreement agreement;
    private @Nullable ShapeRules names;

    public Remasking(TargetSession session, Footprints footprints, DeadLetterCache letters) {
        this.session = session;
        this.footprints = footprints;
        this.letters = letters;
        this.ledger = new MaskLedger(session, session.state());
        this.agreement = new MaskAgreement(session, footprints, ledger);
    }

    /**
     * Follows the masks of a live sync's table. Call it before the table is altered to fit its plan.
     *
     * @param copyReplacesAll whether a new copy would leave none of the rows that the table's share has now
     */
    public void follow(TablePlan plan, List<ColumnMove> moves, boolean copyReplacesAll) throws SQLException {
        List<Rule> rules = new ArrayList<>();
        for (Column source : plan.source().columns()) {
            plan.targetColumn(source.name())
                    .ifPresent(column ->
                            rules.add(new Rule(column.name(), source.name(), source.type(), Mask.labelOf(column))));
        }
        Table table = plan.target();
        requireAgreement(plan);
        Rows rows = new Rows(table.share(), plan.source().name(), table.key(), copyReplacesAll);
        if (!copyReplacesAll) {
            follow(rows, forReusedNames(table, moves, rules));
        }
        follow(rows, rules);
    }

    /** Refuses a table whose masks differ from those that others give the same columns. It changes nothing. */
    public void requireAgreement(TablePlan plan) throws SQLException {
        agreement.require(plan.target(), plan.source().name());
    }

    /** Follows the masks of a table that a log or job announces. Call it before the table is altered to fit. */
    public void follow(Table table, TableName source) throws SQLException {
        agreement.require(table, source);
        TableShare share = table.share();
        List<Rule> rules = new ArrayList<>();
        for (Column column : table.columns()) {
            String label = Mask.labelOf(column);
            if (label == null
                    || !ledger.of(share)
                            .getOrDefault(column.name(), HeldMasks.NONE)
                            .awaitsCopyFor(label)) {
                rules.add(new Rule(column.name(), names().sourceColumn(source, column.name()), null, label));
            }
        }
        follow(new Rows(share, source, table.key(), false), rules);
    }

    /**
     * Applies the masks to what a live sync has written and no plan covers any more, such as a dropped column or shard.
     * Values that cannot take their mask are leftovers, and do not stop the sync.
     *
     * @param states they tell the new name of a source table that has left its rows behind
     */
    public void sweepLeftovers(ShapeRules shapes, Map<TableShare, TableState> states) throws SQLException {
        for (Footprint footprint : shapes.masks().isEmpty() ? List.<Footprint>of() : footprints.all()) {
            for (Footprint.Feed feed : footprint.feeds()) {
                TableState state = states.get(footprint.shareOf(feed));
                try {
                    sweep(footprint.table(), feed, state == null ? null : state.source(), shapes);
                } catch (NeedsAttentionException | SettingsException e) {
                    LOG.warn(
                            "{} holds values that its source no longer feeds, and that cannot take their new mask: {}",
                            footprint.shareOf(feed),
                            e.problem());
                }
            }
        }
    }

    /** Applies the masks to all that a log or job has written, since it may never mention one of those tables again. */
    public void sweepWritten(ShapeRules shapes) throws SQLException {
        if (shapes.masks().isEmpty()) {
            return;
        }
        Set<TableShare> released = new LinkedHashSet<>();
        ReleasedFeeds.tables(session).forEach(table -> released.add(new TableShare(table, null)));
        for (Footprint footprint : footprints.all()) {
            for (Footprint.Feed feed : footprint.feeds()) {
                if (feed.source() == null) {
                    released.add(footprint.shareOf(feed));
                } else {
                    released.remove(footprint.shareOf(feed));
                    sweep(footprint.table(), feed, null, shapes);
                }
            }
        }
        for (TableShare share : released) {
            Optional<TargetTable> found = session.table(share.table());
            Optional<TableName> source = ReleasedFeeds.sourceOf(share.table(), session.settings(), shapes);
            if (found.isPresent() && source.isPresent()) {
                List<String> key =
                        found.get().primaryKey().map(TargetTable.Index::columns).orElse(List.of());
                Rows rows = new Rows(share, source.get(), key, false);
                follow(
                        rows,
                        tightened(
                                rows,
                                found.get().attributes().keySet(),
                                new Aliases(List.of(source.get()), Map.of()),
                                shapes));
            }
        }
        // The statistics hold samples of the old values, and no copy follows that would renew them.
        for (TableName table : remasked) {
            session.schema().analyzeAfterCommit(Sql.quote(table));
        }
    }

    /** Keeps the ledger in step with rows that are now in another share too, or whose table has been renamed. */
    public void moved(TableShare from, TableShare to) throws SQLException {
        if (!ledger.of(from).equals(ledger.of(to))) {
            ledger.put(to, ledger.of(from));
        }
    }

    public void renamedColumn(TableName table, String from, String to) throws SQLException {
        TableShare share = new TableShare(table, null);
        Map<String, HeldMasks> columns = new HashMap<>(ledger.of(share));
        if (columns.containsKey(from)) {
            columns.put(to, columns.remove(from));
            ledger.put(share, columns);
        }
    }

    /**
     * The masks for the columns whose name another has taken, and whose kept rows still have the values of the renamed one.
     * Each is applied once, before that column follows its own rule again.
     */
    private static List<Rule> forReusedNames(Table table, List<ColumnMove> moves, List<Rule> rules) {
        List<Rule> owed = new ArrayList<>();
        for (ColumnMove move : moves) {
            String holder = move.holder();
            if (holder != null && table.columnNames().contains(holder)) {
                rules.stream()
                        .filter(rule -> rule.column().equals(move.column()) && rule.label() != null)
                        .forEach(rule -> owed.add(new Rule(holder, move.source(), rule.clearType(), rule.label())));
            }
        }
        return owed;
    }

    private ShapeRules names() {
        if (names == null) {
            names = new ShapeRules(session.settings());
        }
        return names;
    }

    private void sweep(TableName table, Footprint.Feed feed, @Nullable TableName laterName, ShapeRules shapes)
            throws SQLException {
        TableName source = feed.source();
        if (source == null) {
            return;
        }
        Rows rows = new Rows(new TableShare(table, feed.origin()), source, feed.key(), false);
        Aliases aliases = new Aliases(laterName == null ? List.of(source) : List.of(source, laterName), feed.heirs());
        List<Rule> rules = tightened(rows, feed.columns(), aliases, shapes);
        Optional<TargetTable> found = rules.isEmpty() ? Optional.empty() : session.table(table);
        if (found.isPresent()) {
            // A table or column that has only taken the name of one that the sync wrote is not the sync's.
            List<String> written = written(rows.share(), found.get());
            rules.removeIf(rule -> !written.contains(rule.column()));
            follow(rows, rules);
        }
    }

    /** The masks that these columns have yet to get. A column without a mask is left as it is. */
    private List<Rule> tightened(Rows rows, Collection<String> columns, Aliases aliases, ShapeRules shapes)
            throws SQLException {
        List<Rule> rules = new ArrayList<>();
        for (Rule rule : aliases.rulesFor(columns, rows.key(), shapes)) {
            HeldMasks held = ledger.of(rows.share(), rule.column(), rows.source(), rule.sourceColumn());
            if (!held.hasFollowed(rule.label()) && !held.awaitsCopyFor(requireNonNull(rule.label()))) {
                rules.add(rule);
            }
        }
        return rules;
    }

    private void follow(Rows rows, List<Rule> rules) throws SQLException {
        TableShare share = rows.share();
        TableName source = rows.source();
        Map<Rule, HeldMasks> changed = changed(share, source, rules);
        if (changed.isEmpty()) {
            return;
        }
        Optional<TargetTable> found = session.table(share.table());
        MaskChange change =
                found.isEmpty() ? null : new MaskChange(session, rows, found.get(), written(share, found.get()));
        if (change != null) {
            change.prepare(changed);
            remasked.add(share.table());
        }
        if (session.sharesName()) {
            // Another task of the same sink may have masked the values meanwhile, and a hash must not be hashed again.
            session.lockSchema();
            ledger.forget();
            changed = changed(share, source, rules);
        }
        Map<String, HeldMasks> columns = new HashMap<>(ledger.of(share));
        for (Map.Entry<Rule, HeldMasks> column : changed.entrySet()) {
            Rule rule = column.getKey();
            columns.put(
                    rule.column(),
                    change == null ? HeldMasks.only(rule.label()) : change.apply(rule, column.getValue(), letters));
        }
        if (change != null) {
            change.finish();
        }
        if (!columns.equals(ledger.of(share))) {
            ledger.put(share, columns);
        }
    }

    private Map<Rule, HeldMasks> changed(TableShare share, TableName source, List<Rule> rules) throws SQLException {
        Map<Rule, HeldMasks> changed = new LinkedHashMap<>();
        for (Rule rule : rules) {
            HeldMasks held = ledger.of(share, rule.column(), source, rule.sourceColumn());
            if (!held.hasFollowed(rule.label())) {
                changed.put(rule, held);
            }
        }
        return changed;
    }

    /** The columns that this sync has written in a share, so that it knows which masks their values have. */
    private List<String> written(TableShare share, TargetTable found) throws SQLException {
        return footprints.in(found).stream()
                .flatMap(footprint -> footprint.feeds().stream())
                .filter(feed -> Objects.equals(feed.origin(), share.origin()))
                .flatMap(feed -> feed.columns().stream())
                .toList();
    }
}

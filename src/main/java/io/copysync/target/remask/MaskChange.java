package io.copysync.target.remask;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.PgType;
import io.copysync.postgres.RefusedValue;
import io.copysync.postgres.TypeWidths;
import io.copysync.shape.mask.HeldMasks;
import io.copysync.shape.mask.Mask;
import io.copysync.shape.mask.Masks;
import io.copysync.state.StateTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetterCache;
import io.copysync.target.schema.KeptValues;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Decides what changed masks mean for the values that one share of a table holds, and changes them or refuses. */
public final class MaskChange {
    /**
     * The mask that one column of the target is to have.
     *
     * @param clearType the column's type in the source, if that is known
     * @param label null for no mask
     */
    record Rule(
            String column,
            String sourceColumn,
            @Nullable String clearType,
            @Nullable String label) {}

    /**
     * The rows that one source table has in the target.
     *
     * @param key under the target's names
     * @param replaceable whether a copy follows the change, and leaves none of these rows
     */
    public record Rows(TableShare share, TableName source, List<String> key, boolean replaceable) {}

    private final TargetSession session;
    private final Rows rows;
    private final TargetTable found;
    private final List<String> written;
    private final StoredValues values;
    private final List<String> remasked = new ArrayList<>();

    /** Takes the columns that this sync has written there, and of which it therefore knows what they hold. */
    MaskChange(TargetSession session, Rows rows, TargetTable found, List<String> written) {
        this.session = session;
        this.rows = rows;
        this.found = found;
        this.written = written;
        this.values = new StoredValues(session, rows.share(), found, rows.key());
    }

    /** Refuses what cannot be done, and then gives the columns the types that their masks need. That may commit. */
    void prepare(Map<Rule, HeldMasks> changed) throws SQLException {
        List<Rule> present = changed.keySet().stream()
                .filter(rule -> found.attributes().containsKey(rule.column()))
                .toList();
        for (Rule rule : rows.replaceable() ? List.<Rule>of() : present) {
            refuseUnjoinable(rule, changed.getOrDefault(rule, HeldMasks.NONE));
        }
        for (Rule rule : present) {
            Optional<Mask> mask = mask(rule);
            if (mask.isPresent()) {
                values.makeFit(rule.column(), mask.get(), rows.replaceable());
            }
        }
    }

    /** Masks a column's values in the table and in its dead letters, and returns what the column holds then. */
    HeldMasks apply(Rule rule, HeldMasks known, DeadLetterCache letters) throws SQLException {
        String label = rule.label();
        if (!found.attributes().containsKey(rule.column())) {
            return HeldMasks.only(label);
        }
        if (label == null) {
            return known.remasked(null);
        }
        Optional<Mask> mask = mask(rule);
        if (mask.isEmpty()) {
            // A recording brings hashes whose secret is not known here.
            return known.orAnyOf(Set.of(label)).remasked(null);
        }
        HeldMasks held = known.orAnyOf(masksOfOthers(rule.column(), label));
        letters.rewrite(
                rows.share(),
                rule.column(),
                text -> held.remask(RefusedValue.shown(text), mask.get()),
                "The target rejected it before " + rule.column() + " got its mask. Retry it to see why.");
        if (isLeftToCopy(rule, held) || isHeldByAnotherSync()) {
            return held.leftToCopy(label);
        }
        // The statistics may also show values that the sync has written and removed again.
        if (values.remask(rule.column(), mask.get(), held) > 0 || written.contains(rule.column())) {
            remasked.add(rule.column());
        }
        return held.remasked(label);
    }

    /** Follows the last {@link #apply}, and removes the earlier values of all those columns from the statistics. */
    void finish() throws SQLException {
        PlannerSamples.renewMasked(session, found.name(), remasked);
    }

    /** A key is hashed in place even so, since the copy would otherwise lose the target's own columns of each row. */
    private boolean isLeftToCopy(Rule rule, HeldMasks held) {
        boolean keyCanChange = held.all().isEmpty()
                && (!session.firing() || found.triggerModes().isEmpty());
        return rows.replaceable() && !(rows.key().contains(rule.column()) && keyCanChange);
    }

    /** Rows that this sync has not written may have been masked by another, or by one that has been dropped since. */
    private Set<String> masksOfOthers(String column, String label) throws SQLException {
        Set<String> labels = new HashSet<>(written.contains(column) ? Set.of() : Set.of(label));
        for (StateTable other : session.state().others(session.connection())) {
            labels.addAll(MaskLedger.stored(session, other, rows.share())
                    .getOrDefault(column, HeldMasks.NONE)
                    .all());
        }
        return labels;
    }

    /** This sync is then about to be refused, and must leave the other's rows as they are. */
    private boolean isHeldByAnotherSync() throws SQLException {
        for (StateTable other : session.state().others(session.connection())) {
            TableState state = TableStateStore.read(session.connection(), other).get(rows.share());
            if (state != null && state.isHeld()) {
                return true;
            }
        }
        return false;
    }

    private void refuseUnjoinable(Rule rule, HeldMasks held) throws SQLException {
        String place = found.name() + "." + rule.column();
        boolean inKey = rows.key().contains(rule.column());
        boolean hashes = Mask.isHash(rule.label());
        if ((inKey || hashes)
                && held.hasHashesOtherThan(rule.label())
                && values.anyMatches(rule.column(), HeldMasks.HASH_FORM)) {
            String giveUp =
                    "\nTo give those hashes up, run once with the following, and then once with --loosen-rules in its place:  --set "
                            + "column." + rows.source() + "." + rule.sourceColumn() + ".mask=redact";
            throw stop("%s holds hashes that no copy can replace, and %s would not join them.\nRestore %s.%s"
                    .formatted(
                            place,
                            hashes ? "those under the new mask.secret" : "clear values",
                            hashes ? "the earlier mask.secret" : "its mask",
                            inKey ? "" : giveUp));
        }
        if (inKey && hashes && mayBeRespelled(rule) && values.anyMatches(rule.column(), "")) {
            throw stop(
                    "%s is part of the key. As %s it may not have the source's text, so its hashes would not be the source's."
                            .formatted(place, storedType(rule)));
        }
    }

    /** A rule may have converted the values, and sources other than PostgreSQL have their own text for a time. */
    private boolean mayBeRespelled(Rule rule) {
        PgType stored = PgType.parse(storedType(rule));
        return stored.isInterval()
                || stored.isTimeOfDay()
                || !(TypeWidths.holds(storedType(rule), clearType(rule))
                        || TypeWidths.holds(clearType(rule), storedType(rule)));
    }

    private NeedsAttentionException stop(String problem) {
        return new NeedsAttentionException(problem
                + "\nTo start a new table, move this one aside.\nRun on the target:  " + KeptValues.moveAside(found));
    }

    private Optional<Mask> mask(Rule rule) {
        return Optional.ofNullable(rule.label())
                .flatMap(label -> new Masks(session.settings()).forStored(label, clearType(rule)));
    }

    private String clearType(Rule rule) {
        return requireNonNullElse(rule.clearType(), storedType(rule));
    }

    /** A column of a domain counts as having the source's type if it has that domain. */
    private String storedType(Rule rule) {
        TargetTable.Attribute attribute = requireNonNull(found.attributes().get(rule.column()));
        return attribute.type().equals(rule.clearType()) ? attribute.type() : attribute.baseType();
    }
}

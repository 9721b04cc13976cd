package io.copysync.state;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.copysync.event.Column;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.shape.AppliedRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.SourceTable;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What a live sync has stored about one target table. Its phase changes only through the methods here.
 *
 * @param target where its rows are
 * @param id the source's {@link SourceTable#id}; empty if no source table is bound to this one
 * @param lacksKey whether the primary key is still to be built, after the copy
 */
public record TableState(
        TableShare target,
        TableName source,
        String id,
        String fingerprint,
        Shape columns,
        TablePhase phase,
        OwnRows ownRows,
        boolean lacksKey) {
    private static final String RESYNC = "resync";

    /** What the next copy does with rows that only the target has. */
    public enum OwnRows {
        REMOVE,
        KEEP,
        /** An earlier copy kept some, which a later one cannot tell from rows that the source has deleted. */
        KEPT,
        /** The table has not been adopted yet. */
        UNKNOWN
    }

    /**
     * Column names, as the target spells them. The names of these components are part of the stored format.
     *
     * @param required the columns that are NOT NULL in the source
     * @param generated the expression of each generated column
     * @param excluded the source's columns that are left out
     * @param rules null unless a column is renamed or converted
     */
    public record Shape(
            List<String> all,
            List<String> required,
            List<String> key,
            Map<String, String> generated,
            List<String> excluded,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            AppliedRules rules) {
        private static final Shape NONE = new Shape(List.of(), List.of(), List.of(), Map.of(), List.of());

        public Shape(
                List<String> all,
                List<String> required,
                List<String> key,
                Map<String, String> generated,
                List<String> excluded) {
            this(all, required, key, generated, excluded, null);
        }

        public static Shape of(TablePlan plan) {
            Table table = plan.target();
            Map<String, String> generated = new TreeMap<>();
            for (Column column : table.columns()) {
                if (column.generation() != null) {
                    generated.put(column.name(), column.generation());
                }
            }
            AppliedRules rules = plan.rules();
            return new Shape(
                    table.columnNames(),
                    table.required(),
                    table.key(),
                    generated,
                    plan.excluded(),
                    rules.equals(AppliedRules.NONE) ? null : rules);
        }

        /** Whether the table has kept its past so far, as these rules have it do. */
        public boolean keepsPast(Keeping keeping) {
            return keeping.keep().endColumn().filter(all::contains).isPresent();
        }

        public AppliedRules applied() {
            return rules == null ? AppliedRules.NONE : rules;
        }

        public Shape renaming(String from, String to) {
            UnaryOperator<List<String>> rename = names ->
                    names.stream().map(name -> name.equals(from) ? to : name).toList();
            return new Shape(
                    rename.apply(all),
                    rename.apply(required),
                    rename.apply(key),
                    generated,
                    excluded,
                    rules == null ? null : rules.renaming(from, to));
        }
    }

    /** A table that the sync has just created or adopted. */
    public static TableState firstCopy(SourceTable source, TablePlan plan, OwnRows ownRows, boolean lacksKey) {
        return new TableState(
                plan.target().share(),
                source.table().name(),
                source.id(),
                source.fingerprint(),
                Shape.of(plan),
                new TablePhase.Copying("first copy"),
                ownRows,
                lacksKey);
    }

    /** A table that was pending when the sync first met it, so that the target's table has not been looked at. */
    public static TableState neverSynced(TableShare target, TableName source, String reason) {
        return new TableState(
                target, source, "", "", Shape.NONE, new TablePhase.Pending(reason), OwnRows.UNKNOWN, false);
    }

    /** This state, in its present phase, for the source table as a new survey shows it. */
    public TableState surveyed(SourceTable now, TablePlan plan, boolean nowLacksKey) {
        return new TableState(
                plan.target().share(),
                now.table().name(),
                now.id(),
                now.fingerprint(),
                Shape.of(plan),
                phase,
                ownRows,
                nowLacksKey);
    }

    /** This state for rows that have been moved to another share. */
    public TableState movedTo(TableShare share) {
        return new TableState(share, source, id, fingerprint, columns, phase, ownRows, lacksKey);
    }

    /** Needs a copy, and stays in the stream until that begins. If it is draining already, the first reason stays. */
    public TableState needsDrainAndCopy(String reason) {
        if (phase.unreadLog().isPresent()) {
            return this;
        }
        return in(new TablePhase.Copying(
                reason,
                phase.appliesAfter()
                        .map(position -> new TablePhase.Unread(position, phase.awaitsJoin(), columns))
                        .orElse(null)));
    }

    /** Needs a copy that takes the place of all its unread changes. */
    public TableState needsCopy(String reason) {
        return in(new TablePhase.Copying(reason));
    }

    /** This state, in its present phase, after columns have been renamed in the target, or the source has described the table anew. */
    public TableState with(Shape newColumns, String newFingerprint) {
        return new TableState(target, source, id, newFingerprint, newColumns, phase, ownRows, lacksKey);
    }

    public TableState pauseAt(String position) {
        return in(phase.pauseAt(position));
    }

    /** Ends a copy, which has also built the primary key. */
    public TableState copiedAt(String position, boolean keptOwnRows) {
        OwnRows left = keptOwnRows ? OwnRows.KEPT : OwnRows.REMOVE;
        return new TableState(target, source, id, fingerprint, columns, phase.copiedAt(position), left, false);
    }

    public TableState joinStream() {
        return in(phase.joinStream());
    }

    public TableState skipTo(String position) {
        return in(phase.skipTo(position));
    }

    public TableState pending(String reason) {
        return in(new TablePhase.Pending(reason));
    }

    /** Unbinds the table from its source table. If one takes its place later, it is copied. */
    public TableState gone() {
        return new TableState(target, source, "", fingerprint, columns, new TablePhase.Gone(), ownRows, lacksKey);
    }

    /** Unbinds the table from a source table that has another name and another place in the target now. */
    public TableState leftBehindBy(TableName renamed) {
        return new TableState(target, renamed, "", fingerprint, columns, new TablePhase.Gone(), ownRows, lacksKey);
    }

    /** Answers {@code resync}: the next copy also removes the rows that an earlier one kept. */
    public TableState resynced() {
        OwnRows next = ownRows == OwnRows.KEPT ? OwnRows.REMOVE : ownRows;
        TablePhase moved = phase.appliesAfter().isEmpty()
                ? phase
                : new TablePhase.Copying(
                        RESYNC, needsDrainAndCopy(RESYNC).phase.unreadLog().orElse(null));
        return new TableState(target, source, id, fingerprint, columns, moved, next, lacksKey);
    }

    /** Whether the stream keeps the table equal to the source. */
    public boolean flows() {
        return phase.appliesAfter().isPresent() && !isCopying();
    }

    /** Whether a person, or the audit, has asked for the copy that it needs. */
    public boolean isResynced() {
        return isCopying() && phase.detail().equals(RESYNC);
    }

    public boolean isCopying() {
        return phase instanceof TablePhase.Copying;
    }

    public boolean isPending() {
        return phase instanceof TablePhase.Pending;
    }

    public boolean isGone() {
        return phase instanceof TablePhase.Gone;
    }

    /** Whether the sync has ever created the target's table or taken it over. */
    public boolean isAdopted() {
        return ownRows != OwnRows.UNKNOWN;
    }

    /** Whether the sync keeps the target's table up to date, or will once it has been copied. */
    public boolean isHeld() {
        return isAdopted() && !isGone();
    }

    private TableState in(TablePhase next) {
        return new TableState(target, source, id, fingerprint, columns, next, ownRows, lacksKey);
    }
}

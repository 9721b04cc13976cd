package io.copysync.pipeline;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import io.copysync.target.apply.Step;
import io.copysync.target.cascade.TargetCascade;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Whole source transactions as steps in source order, with the offsets that they reach. A transaction that is too large
 * for one batch is spread over several, of which only the last has an offset. The source's thread fills it under the
 * {@link BatchQueue}'s lock, and then it belongs to the writer that takes it.
 */
final class Batch {
    final List<Step> steps = new ArrayList<>();
    final Map<String, String> offsets = new HashMap<>();

    /** The last value of each note that the source set. Null removes the note. */
    final Map<String, @Nullable String> notes = new HashMap<>();

    int changes;
    long bytes;

    /** Whether it has a change other than an insert. Only then does a larger batch fold into less work. */
    boolean merges;

    /** Whether it holds definitions of tables and no change, so that it needs no offset. */
    boolean onlyDefines;

    /** Whether it was cut for its size, so that more changes are probably waiting. */
    boolean wasFull;

    /** Whether it has a transaction that the source had only just committed, so that no backlog follows. */
    boolean isCurrent;

    /** When the source committed its last transaction, in epoch milliseconds; 0 if unknown. */
    long sourceTime;

    /** Counts the batches that reach an offset, in their order. */
    long number;

    private final Set<TableName> tables = new HashSet<>();
    private @Nullable Table lastTable;

    /** The piece that the next change may join. */
    private @Nullable List<Change> lastPiece;

    /** The tables that the cascades after the last piece may change. Changes to other tables can still join it. */
    private final Set<TableName> cascadedInto = new HashSet<>();

    /** The groups of cascading deletes after the last piece, which further deletes can join. */
    private final List<List<TargetCascade>> lastCascades = new ArrayList<>();

    /** Moves all that the source has sent since its last commit into this batch. */
    void take(SourceTransaction transaction) {
        for (Object event : transaction.events) {
            if (event instanceof Change change) {
                place(change);
            } else if (event instanceof TargetCascade cascade) {
                place(cascade);
            } else {
                place((Step) event);
            }
        }
        if (!transaction.notes.isEmpty()) {
            notes.putAll(transaction.notes);
        }
        bytes += transaction.bytes;
        transaction.clear();
    }

    /** Whether it ends at a source commit, so that the target commits it. */
    boolean isComplete() {
        return onlyDefines || !offsets.isEmpty();
    }

    /** How many tables it changes or defines. */
    int tableCount() {
        return tables.size();
    }

    @SuppressWarnings("ReferenceEquality") // It only saves a look-up for a run of changes to one table.
    private void place(Change change) {
        if (change.table() != lastTable) {
            lastTable = change.table();
            tables.add(lastTable.name());
        }
        if (lastPiece == null
                || (!cascadedInto.isEmpty()
                        && cascadedInto.contains(change.table().name()))) {
            endPiece();
            lastPiece = new ArrayList<>();
            steps.add(new Step.Piece(lastPiece));
        }
        lastPiece.add(change);
        changes++;
        merges |= !(change instanceof Change.Insert);
    }

    /**
     * A cascading delete joins the others along its foreign key where that changes no result. A cascading update keeps its
     * order relative to every other cascade.
     */
    private void place(TargetCascade cascade) {
        changes++;
        boolean deletes = cascade.cascade().after() == null;
        if (!deletes) {
            lastCascades.clear();
        }
        for (int i = lastCascades.size() - 1; i >= 0; i--) {
            TargetCascade first = lastCascades.get(i).get(0);
            if (first.cascade().hasCourseOf(cascade.cascade())) {
                if (keepsOrder(cascade, first, lastCascades.subList(i + 1, lastCascades.size()))) {
                    lastCascades.get(i).add(cascade);
                    return;
                }
                break;
            }
        }
        List<TargetCascade> together = new ArrayList<>(List.of(cascade));
        steps.add(new Step.Cascading(together));
        cascade.reach().forEach(table -> cascadedInto.add(table.name()));
        if (deletes) {
            lastCascades.add(together);
        }
    }

    /** A table that records times must get the changes of different transactions in their order. */
    private static boolean keepsOrder(TargetCascade cascade, TargetCascade first, List<List<TargetCascade>> later) {
        return !cascade.isRecorded()
                || first.transaction() == cascade.transaction()
                || (cascade.cascade().isTree()
                        && later.stream()
                                .allMatch(group -> Collections.disjoint(
                                        group.get(0).cascade().reach(),
                                        cascade.cascade().reach())));
    }

    /**
     * A table's definition goes ahead of the last piece if it cannot affect that piece. Otherwise the first batch of a
     * run would have a piece, and so a round trip, for each table.
     */
    private void place(Step step) {
        boolean independent = step instanceof Step.Define define
                && tables.add(define.table().name())
                && define.table().types().stream().allMatch(UserType.Enumeration.class::isInstance);
        if (independent && lastPiece != null && steps.get(steps.size() - 1) instanceof Step.Piece) {
            steps.add(steps.size() - 1, step);
        } else {
            steps.add(step);
            endPiece();
        }
    }

    private void endPiece() {
        lastPiece = null;
        cascadedInto.clear();
        lastCascades.clear();
    }
}

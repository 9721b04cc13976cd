package io.copysync.target.yugabyte;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.merge.ApplyMode;
import io.copysync.merge.Folded;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.Checkpoints;
import io.copysync.target.TargetSession;
import io.copysync.target.apply.BatchWriter;
import io.copysync.target.apply.BisectingApplier;
import io.copysync.target.apply.Step;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Runs all DDL of a batch before its transaction begins. Such a batch has schema changes only in its first source
 * transaction. So after a crash the source starts again with that transaction, and no rows of an older shape can come.
 */
public final class DdlFirstWriter extends BatchWriter {
    /**
     * Gives a new column's default to the rows that were written without it, although the column was there already.
     *
     * @param after how many of the batch's steps come before it
     */
    private record Fill(int after, Table table, Column column) {}

    /** The shapes that the tables were altered for ahead of the steps that are being written. */
    private final Set<Table> alteredAhead = new HashSet<>();

    public DdlFirstWriter(
            TargetSession session,
            TargetTables tables,
            Checkpoints checkpoints,
            ApplyMode mode,
            BisectingApplier.Factory appliers) {
        super(session, tables, checkpoints, mode, appliers);
    }

    @Override
    public boolean mustLeadBatch(Step step) {
        return step instanceof Step.Define || isRename(step);
    }

    @Override
    public void write(List<Step> steps, boolean more, Consumer<Folded> applied) {
        if (isOpen()) {
            writeLaterPart(steps, applied);
        } else {
            writeFirstPart(steps, more, applied);
        }
    }

    @Override
    protected void follow(Step.Define step) throws SQLException {
        if (!alteredAhead.contains(step.table())) {
            super.follow(step);
        } else if (!tables.isCurrent(step.table())) {
            tables.use(step.table(), session.table(step.table().name()).orElseThrow());
        }
    }

    /** Until it is committed, the batch is redone after a conflict, or if it lacks a stage. */
    private void writeFirstPart(List<Step> given, boolean more, Consumer<Folded> applied) {
        List<Folded> done = new ArrayList<>();
        try {
            List<Step> steps = rename(given);
            alterAhead(definitions(steps));
            List<Fill> fills = fills(steps);
            createStages(steps, more);
            session.commit();
            boolean unused = session.schema().redoing(() -> {
                if (isOpen()) {
                    startOver(alteredAhead);
                    done.clear();
                }
                writeWithFills(steps, fills, done::add);
                if (given.stream().anyMatch(DdlFirstWriter::isRename)) {
                    inBatch(() -> "the sync's state", session.schema()::renamesAreFinal);
                }
                return true;
            });
        } catch (SQLException e) {
            rollback();
            throw SqlErrors.explain("Cannot prepare the tables in the target", e);
        } catch (RuntimeException | Error e) {
            rollback();
            throw e;
        } finally {
            alteredAhead.clear();
        }
        done.forEach(applied);
    }

    /** The earlier parts are no longer in memory. A live sync reads them again, and then has the stage that it lacked. */
    private void writeLaterPart(List<Step> steps, Consumer<Folded> applied) {
        try {
            writeInOrder(steps, applied);
        } catch (TransientException e) {
            if (mode == ApplyMode.UPSERT && e.getCause() instanceof DdlNeeded) {
                throw new NeedsAttentionException(e.getMessage()
                        + "\nThis source transaction is larger than batch.max-bytes, and brings a new table or shape, or a very wide row, after"
                        + " its first part. Raise batch.max-bytes, or commit in the source before that.");
            }
            throw e;
        }
    }

    /** Makes the renames, and returns the other steps under the names that result. */
    private List<Step> rename(List<Step> steps) throws SQLException {
        List<Step> rest = new ArrayList<>();
        for (Step step : steps) {
            if (step instanceof Step.RenameTable rename) {
                if (tables.rename(rename.from(), rename.to())
                        || session.table(rename.from()).isEmpty()) {
                    rest.replaceAll(StepRenaming.of(rename)::apply);
                }
            } else if (step instanceof Step.RenameColumn rename) {
                if (tables.renameColumn(rename.table(), rename.from(), rename.to())
                        || session.table(rename.table())
                                .filter(found -> found.attributes().containsKey(rename.from()))
                                .isEmpty()) {
                    rest.replaceAll(StepRenaming.of(rename)::apply);
                }
            } else {
                rest.add(step);
            }
        }
        return rest;
    }

    private void alterAhead(List<Step.Define> definitions) throws SQLException {
        List<TableName> changed = changed(definitions);
        // A refusal could not undo the DDL, so it must come first.
        claim(definitions, changed);
        session.catalog().withPrefetched(changed, () -> {
            Map<TableShare, Table> latest = new HashMap<>();
            for (Step.Define define : definitions) {
                Table before = latest.put(define.table().share(), define.table());
                before = before == null ? tables.shape(define.table().share()) : before;
                if (!define.table().equals(before)) {
                    TargetTable unused = tables.fit(before, define.table(), define.source());
                }
                alteredAhead.add(define.table());
            }
        });
    }

    /**
     * Finds the columns that are defined after rows without them. One that holds NULL before the batch is left out. It
     * was not added for this batch, or all older rows would have the default, so those NULLs are the source's own.
     */
    private List<Fill> fills(List<Step> steps) throws SQLException {
        List<Fill> fills = new ArrayList<>();
        for (int i = 0; i < steps.size(); i++) {
            if (steps.get(i) instanceof Step.Define define) {
                for (Column column : define.table().columns()) {
                    Fill fill = new Fill(i + 1, define.table(), column);
                    if (column.fill() != null
                            && lacksInLastRows(steps.subList(0, i), fill)
                            && fills.stream().noneMatch(other -> isOfSameColumn(other, fill))
                            && !hasNulls(fill)) {
                        fills.add(fill);
                    }
                }
            }
        }
        return fills;
    }

    private boolean hasNulls(Fill fill) throws SQLException {
        return Sql.exists(
                session.rowConnection(),
                "SELECT 1 FROM %s WHERE %s LIMIT 1"
                        .formatted(tables.describe(fill.table).aliased(), lacksValue(fill)));
    }

    private void writeWithFills(List<Step> steps, List<Fill> fills, Consumer<Folded> applied) {
        int written = 0;
        for (Fill fill : fills) {
            writeInOrder(steps.subList(written, fill.after), applied);
            written = fill.after;
            inBatch(
                    () -> "the table " + fill.table.name(),
                    () -> session.transaction()
                            .join(
                                    "UPDATE %s SET %s = %s WHERE %s"
                                            .formatted(
                                                    tables.destination(fill.table)
                                                            .aliased(),
                                                    Sql.quote(fill.column.name()),
                                                    Sql.literal(requireNonNull(fill.column.fill())),
                                                    lacksValue(fill)),
                                    false));
        }
        writeInOrder(steps.subList(written, steps.size()), applied);
    }

    /**
     * Creates the stages that the steps are likely to need. A batch can be redone if it needs another.
     *
     * @param more whether the transaction goes on beyond these steps, so that it must have all that it could need
     */
    private void createStages(List<Step> steps, boolean more) throws SQLException {
        Set<Table> shapes = shapes(steps);
        if (more) {
            shapes.addAll(tables.shapes());
            definitions(steps).forEach(define -> shapes.add(define.table()));
            tables.prepareForAnything(shapes);
            return;
        }
        for (Table shape : shapes) {
            tables.describe(shape).prepareStage(session, "");
        }
    }

    private static String lacksValue(Fill fill) {
        return Tenancy.of(fill.table).rows() + " AND t." + Sql.quote(fill.column.name()) + " IS NULL";
    }

    private static boolean lacksInLastRows(List<Step> earlier, Fill fill) {
        return shapes(earlier).stream()
                .filter(shape -> shape.share().equals(fill.table.share()))
                .reduce((first, second) -> second)
                .filter(shape -> !shape.columnNames().contains(fill.column.name()))
                .isPresent();
    }

    private static boolean isOfSameColumn(Fill one, Fill other) {
        return one.table.share().equals(other.table.share())
                && one.column.name().equals(other.column.name());
    }

    private static boolean isRename(Step step) {
        return step instanceof Step.RenameTable || step instanceof Step.RenameColumn;
    }

    private static List<Step.Define> definitions(List<Step> steps) {
        return steps.stream()
                .filter(Step.Define.class::isInstance)
                .map(Step.Define.class::cast)
                .toList();
    }

    /** The shapes of the rows, in the order in which they first appear. */
    private static Set<Table> shapes(List<Step> steps) {
        Set<Table> shapes = new LinkedHashSet<>();
        for (Step step : steps) {
            if (step instanceof Step.Piece piece) {
                piece.changes().forEach(change -> shapes.add(change.table()));
            }
        }
        return shapes;
    }
}

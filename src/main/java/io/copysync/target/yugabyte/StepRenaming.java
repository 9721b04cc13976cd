package io.copysync.target.yugabyte;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.target.apply.Step;
import java.util.HashMap;
import java.util.Map;
import java.util.function.UnaryOperator;

/** Rewrites the steps that precede a rename, so that they can be applied after it. */
final class StepRenaming {
    private final UnaryOperator<Table> rename;
    private final Map<Table, Table> renamed = new HashMap<>();

    private StepRenaming(UnaryOperator<Table> rename) {
        this.rename = rename;
    }

    static StepRenaming of(Step.RenameTable step) {
        return new StepRenaming(table -> table.name().equals(step.from())
                ? new Table(step.to(), table.columns(), table.key(), table.types()).keeping(table.keeping())
                : table);
    }

    static StepRenaming of(Step.RenameColumn step) {
        UnaryOperator<String> name = column -> column.equals(step.from()) ? step.to() : column;
        return new StepRenaming(table ->
                table.name().equals(step.table()) && !table.columnNames().contains(step.to())
                        ? new Table(
                                        table.name(),
                                        table.columns().stream()
                                                .map(column -> column.named(name.apply(column.name())))
                                                .toList(),
                                        table.key().stream().map(name).toList(),
                                        table.types())
                                .keeping(table.keeping())
                        : table);
    }

    Step apply(Step step) {
        if (step instanceof Step.Piece piece) {
            return new Step.Piece(piece.changes().stream().map(this::apply).toList());
        }
        if (step instanceof Step.Define define) {
            return new Step.Define(apply(define.table()), define.source());
        }
        return step instanceof Step.Empty empty
                ? new Step.Empty(apply(empty.table()), empty.time(), empty.transaction())
                : step;
    }

    private Change apply(Change change) {
        Table table = apply(change.table());
        if (change instanceof Change.Insert insert) {
            return new Change.Insert(table, insert.row());
        }
        if (change instanceof Change.Update update) {
            return new Change.Update(table, update.before(), update.after());
        }
        return change instanceof Change.Delete delete
                ? new Change.Delete(table, delete.before())
                : new Change.Truncate(table);
    }

    private Table apply(Table table) {
        return renamed.computeIfAbsent(table, rename);
    }
}

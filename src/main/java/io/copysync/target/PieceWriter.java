package io.copysync.target;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.merge.Barriers;
import io.copysync.merge.Delivery;
import io.copysync.merge.Fold;
import io.copysync.merge.Folded;
import io.copysync.postgres.SqlErrors;
import io.copysync.postgres.TextForms;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/**
 * Applies a piece of a batch, folded. If the data is rejected, it applies the two halves of the unmerged piece in source
 * order, recursively. That one mechanism settles unique swaps and the order of foreign keys, and finds a bad row.
 */
final class PieceWriter {
    /** For how many pieces inserts are expected to meet present rows, after they last did. */
    private static final int WARY_PIECES = 8;

    private final Session session;
    private final Tables tables;
    private final Delivery delivery;
    private final References references;
    private final Barriers barriers;
    private int waryFor;

    PieceWriter(Session session, Tables tables, Delivery delivery) {
        this.session = session;
        this.tables = tables;
        this.delivery = delivery;
        this.references = References.read(session);
        // An exact source logs what the target's own cascades will do. A loose one does not.
        this.barriers = new Barriers(delivery == Delivery.LOOSE ? references.keys() : List.of());
    }

    /** Writes the piece, and reports each fold that it applied. */
    void write(Step.Piece piece, Consumer<Folded> applied) throws SQLException {
        List<Change> changes = piece.changes();
        List<Folded> done = new ArrayList<>();
        boolean wary = waryFor > 0;
        waryFor = Math.max(0, waryFor - 1);
        Optional<SQLException> failure = session.attempt(() -> apply(piece, wary, done));
        if (!wary && failure.filter(e -> SqlErrors.state(e).equals("23505")).isPresent()) {
            failure = session.attempt(() -> apply(piece, true, done));
            waryFor = failure.isEmpty() && delivery == Delivery.LOOSE ? WARY_PIECES : 0;
        }
        if (failure.isEmpty()) {
            done.forEach(applied);
        } else if (changes.size() == 1) {
            throw rejection(changes.get(0), failure.get());
        } else {
            int half = changes.size() / 2;
            write(new Step.Piece(changes.subList(0, half)), applied);
            write(new Step.Piece(changes.subList(half, changes.size())), applied);
        }
    }

    private void apply(Step.Piece piece, boolean wary, List<Folded> done) throws SQLException {
        done.clear();
        boolean several = piece.changes().size() > 1;
        if (barriers.isEmpty()) {
            done.addAll(apply(piece.folded(delivery), wary, several));
            return;
        }
        for (Barriers.Run run : barriers.split(piece.changes())) {
            done.addAll(apply(Fold.of(run.changes(), delivery), wary, several));
        }
    }

    private List<Folded> apply(List<Folded> folds, boolean wary, boolean several) throws SQLException {
        List<TableWriter> writers = new ArrayList<>();
        Comparator<TableName> order = references.parentsFirst().thenComparing(TableName::toString);
        for (Folded folded : folds.stream()
                .sorted(Comparator.comparing(each -> each.table().name(), order))
                .toList()) {
            boolean cascaded = several
                    && delivery == Delivery.EXACT
                    && references.actOn(folded.table().name());
            writers.add(new TableWriter(
                    session,
                    tables.destination(folded.table()),
                    folded,
                    new TableWriter.Manner(delivery, wary, cascaded)));
        }
        for (int i = writers.size() - 1; i >= 0; i--) {
            writers.get(i).remove();
        }
        for (TableWriter writer : writers) {
            writer.add();
        }
        return folds;
    }

    private NeedsAttentionException rejection(Change change, SQLException cause) {
        return new NeedsAttentionException(
                "The target rejects " + describe(change) + ": " + SqlErrors.describe(cause)
                        + "\nNothing of its batch was written. Change the target so that it accepts this, and start again"
                        + (delivery == Delivery.EXACT ? ", or copy the table again with copysync resync" : "")
                        + ".\nTo set such changes aside:  --set errors.policy=dead-letter",
                cause);
    }

    private static String describe(Change change) {
        Table table = change.table();
        if (change instanceof Change.Insert insert) {
            return "an insert into " + table.name() + key(table, insert.row());
        }
        if (change instanceof Change.Update update) {
            return "an update of " + table.name() + key(table, update.after());
        }
        return change instanceof Change.Delete delete
                ? "a delete from " + table.name() + key(table, delete.before())
                : "a truncate of " + table.name();
    }

    private static String key(Table table, Row row) {
        return table.key().isEmpty()
                ? ""
                : IntStream.of(table.keyIndexes())
                        .mapToObj(i -> table.columns().get(i).name() + "=" + TextForms.brief(row.get(i)))
                        .collect(joining(", ", " (", ")"));
    }
}

package io.copysync.target.deadletter.apply;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.RefusedValue;
import io.copysync.postgres.Sql;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetter;
import io.copysync.target.deadletter.DeadLetterFold;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.tables.TargetTables;
import io.copysync.target.write.RowSender;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads single rows of the target for the dead letters. A kept delete does not count, since its values may be old. */
public final class CurrentRows implements DeadLetterFold.OmittedValues {
    private final TargetSession session;
    private final TargetTables tables;
    private final ApplyMode mode;

    public CurrentRows(TargetSession session, TargetTables tables, ApplyMode mode) {
        this.session = session;
        this.tables = tables;
        this.mode = mode;
    }

    /**
     * {@inheritDoc}
     *
     * @throws NeedsAttentionException if a retry could take old values, or if a live sync can get the right ones. It
     *     answers that by copying the table, since the row has just entered its filter
     */
    @Override
    public @Nullable Row of(Table table, Row key, boolean outdated) throws SQLException {
        Optional<Row> row = read(table, key);
        if (row.isPresent() && !outdated) {
            return row.get();
        }
        TableState state =
                mode == ApplyMode.EXACT ? new TableStateStore(session).tables().get(table.share()) : null;
        if (state != null && state.phase().isDraining()) {
            // The copy that follows removes the letter, which no retry can write until then.
            return Row.of(Collections.nCopies(key.size(), RefusedValue.of("", "the log omits a large value"))
                    .toArray());
        }
        if (row.isPresent() || (state != null && isFiltered(state))) {
            throw new NeedsAttentionException(
                            "An update of " + table.name() + " omits a large value, and the target has"
                                    + " no current row to take it from, so the update cannot be set aside.\nNothing of its batch was"
                                    + " written. Make the target accept the earlier changes, then:  copysync dead-letters retry")
                    .inRowOf(table.name());
        }
        return null;
    }

    /** Removes the letters for kept deletes whose keys a copy has brought back. */
    public void removeRevivedLetters(Table table) throws SQLException {
        DeadLetterFold letters = tables.letters().current();
        for (DeadLetter letter : letters.of(table.share())) {
            if (letter.keepsValues() && read(table, letter.row()).isPresent()) {
                letters.remove(letter);
            }
        }
        tables.letters().store();
    }

    private boolean isFiltered(TableState state) {
        return !state.columns().applied().conditions().isEmpty()
                || !session.target().hooks().functionsFor(state.source()).isEmpty();
    }

    /** Reads the row with this key, as text. */
    private Optional<Row> read(Table table, Row key) throws SQLException {
        TableSql to = tables.destination(table);
        String values = table.columnNames().stream()
                .map(name -> "t." + Sql.quote(name) + "::text")
                .collect(joining(", "));
        List<Row> found = new ArrayList<>();
        session.attempt(() -> {
            String stage = to.emptyStage(session, "", 1);
            RowSender.copy(to.copyToStage(session, stage, to.key()), List.of(key));
            session.transaction().joinByIndex(to.indexed());
            // The limit has Greenplum's coordinator print the values, since a segment may miss the pinned settings.
            found.addAll(Sql.list(
                    session.rowConnection(),
                    "SELECT %s FROM (SELECT t.* FROM %s AS s, %s WHERE %s AND %s LIMIT 1) AS t"
                            .formatted(
                                    values,
                                    stage,
                                    to.aliased(),
                                    to.keyEquals("s.c"),
                                    KeepingSql.current(table.keeping())),
                    row -> {
                        @Nullable Object[] texts = new Object[key.size()];
                        for (int i = 0; i < texts.length; i++) {
                            texts[i] = row.getString(i + 1);
                        }
                        return Row.of(texts);
                    }));
        });
        return found.stream().findAny();
    }
}

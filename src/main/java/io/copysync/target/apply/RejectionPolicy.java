package io.copysync.target.apply;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.config.OperationKeys;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableShare;
import io.copysync.merge.AddedColumns;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.SqlErrors;
import io.copysync.postgres.TextForms;
import io.copysync.postgres.UnfitValue;
import io.copysync.state.Gaps;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetter;
import io.copysync.target.deadletter.DeadLetterFold;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Decides whether a change that the target rejects stops the sync or becomes a dead letter, and reports it. */
final class RejectionPolicy {
    private static final Logger LOG = LoggerFactory.getLogger(RejectionPolicy.class);
    private static final int LOGGED_PER_PIECE = 5;

    private final TargetSession session;
    private final TargetTables tables;
    private final ApplyMode mode;
    private final boolean setAside;
    private final int limit;

    /** The tables that are being drained, once a rejection has made that matter. They stay the same during a stream. */
    private @Nullable Set<TableShare> draining;

    RejectionPolicy(TargetSession session, TargetTables tables, ApplyMode mode) {
        Settings settings = session.settings();
        this.session = session;
        this.tables = tables;
        this.mode = mode;
        this.setAside = settings.get(OperationKeys.ERROR_POLICY) == OperationKeys.ErrorPolicy.DEAD_LETTER;
        this.limit = settings.get(OperationKeys.MAX_DEAD_LETTERS);
    }

    /** Makes the change a dead letter, or throws if the settings do not allow that. */
    void reject(Change change, SQLException cause) throws SQLException {
        if (leavesGap(change, cause)) {
            return;
        }
        if (!setAside || change instanceof Change.Truncate) {
            throw stop(change, cause, setAside ? "" : "\nTo set such changes aside:  --set errors.policy=dead-letter");
        }
        refuseNewLabel(change, cause);
        DeadLetterFold letters = tables.letters().open();
        if (letters.size() >= limit) {
            throw stop(
                    change,
                    cause,
                    "\nIt was not set aside, since errors.max-dead-letters allows no more than " + limit
                            + ". Raise that, or clear some:  copysync dead-letters list|retry|discard");
        }
        try {
            letters.add(change, SqlErrors.describe(cause), new CurrentRows(session, tables, mode));
        } catch (UnfitValue e) {
            throw stop(change, cause, "");
        }
    }

    /**
     * Skips a change to a table that is being drained, and stores that as a gap. The copy that follows brings the row up to
     * date, and meets the same rejection if the row is still at fault.
     */
    private boolean leavesGap(Change change, SQLException cause) throws SQLException {
        Table table = change.table();
        if (mode != ApplyMode.EXACT || change instanceof Change.Truncate) {
            return false;
        }
        if (draining == null) {
            draining = new TableStateStore(session)
                    .tables().values().stream()
                            .filter(state -> state.phase().isDraining())
                            .map(TableState::target)
                            .collect(toSet());
        }
        if (!draining.contains(table.share())) {
            return false;
        }
        if (!table.keeping().keep().keepsPast()) {
            return true;
        }
        Row row = change instanceof Change.Insert insert
                ? insert.row()
                : change instanceof Change.Update update ? update.after() : ((Change.Delete) change).before();
        String why = change instanceof Change.Update && !row.isWhole()
                ? "an update omits a large value that the target lacks, which REPLICA IDENTITY FULL on the source would log"
                : "the target has rejected a logged change with SQLSTATE " + SqlErrors.state(cause);
        new Gaps(session).open(table.share(), (Instant) new AddedColumns(table).committedAt(row), why);
        return true;
    }

    /**
     * Throws if the change was rejected for an unknown enum label. In {@link ApplyMode#EXACT} the target has all labels
     * of the last catalog read, so this one was added a moment ago. The row is not at fault: the sync reads the source's
     * catalog again and goes on from its checkpoint.
     */
    void refuseNewLabel(Change change, SQLException cause) throws SQLException {
        ServerErrorMessage server = PgDriver.serverError(cause).orElse(null);
        if (mode == ApplyMode.EXACT
                && server != null
                && String.valueOf(server.getRoutine()).startsWith("enum_")
                && isInOwnInput(server.getWhere())) {
            throw stop(change, cause, "");
        }
    }

    /** Whether an error's context is the rows that were sent, as opposed to a trigger. */
    private static boolean isInOwnInput(@Nullable String context) {
        return context == null || context.startsWith("COPY ") || (context.contains("$1") && !context.contains("\n"));
    }

    static void logNew(List<DeadLetter> made) {
        made.stream()
                .limit(LOGGED_PER_PIECE)
                .forEach(letter -> LOG.warn(
                        "Dead letter {}: the target rejects the {} of {}{}: {}",
                        letter.id(),
                        letter.operation(),
                        letter.table().name(),
                        key(letter.table(), letter.row()),
                        letter.error()));
        if (made.size() > LOGGED_PER_PIECE) {
            LOG.warn("And {} more. See them all:  copysync dead-letters list", made.size() - LOGGED_PER_PIECE);
        }
    }

    private NeedsAttentionException stop(Change change, SQLException cause, String more) throws SQLException {
        String fix = OversizedIndexEntry.fix(cause, change, tables.destination(change.table()))
                .orElse("Change the target so that it accepts this, and start again"
                        + (mode == ApplyMode.EXACT ? ", or copy the table again with copysync resync." : "."));
        return new NeedsAttentionException(
                        "The target rejects " + describe(change) + ": " + SqlErrors.describe(cause)
                                + "\nNothing of its batch was written. " + fix + more,
                        cause)
                .inRowOf(change.table().name());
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

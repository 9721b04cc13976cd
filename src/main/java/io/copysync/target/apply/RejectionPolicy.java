package io.copysync.target.apply;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableShare;
import io.copysync.merge.AddedColumns;
import io.copysync.merge.ApplyMode;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.SqlErrors;
import io.copysync.postgres.TextForms;
import io.copysync.state.Gaps;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import io.copysync.target.tables.TargetTables;
import java.sql.SQLException;
import java.time.Instant;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;

/** Tells whether a change that the target rejects may be skipped or is not at fault, and words the stop for it. */
public final class RejectionPolicy {
    private final TargetSession session;
    private final TargetTables tables;
    private final ApplyMode mode;

    /** The tables that are being drained, once a rejection has made that matter. They stay the same during a stream. */
    private @Nullable Set<TableShare> draining;

    RejectionPolicy(TargetSession session, TargetTables tables, ApplyMode mode) {

        this.session = session;
        this.tables = tables;
        this.mode = mode;
    }

    /**
     * Skips a change to a table that is being drained, and stores that as a gap. The copy that follows brings the row up to
     * date, and meets the same rejection if the row is still at fault.
     */
    boolean leavesGap(Change change, SQLException cause) throws SQLException {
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
    public void refuseNewLabel(Change change, SQLException cause) throws SQLException {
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

    /** The failure for a rejected change. {@code more} follows the usual fix. */
    public NeedsAttentionException stop(Change change, SQLException cause, String more) throws SQLException {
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

    /** A row's key as it follows its table's name in a message. */
    public static String key(Table table, Row row) {
        return table.key().isEmpty()
                ? ""
                : IntStream.of(table.keyIndexes())
                        .mapToObj(i -> table.columns().get(i).name() + "=" + TextForms.brief(row.get(i)))
                        .collect(joining(", ", " (", ")"));
    }
}

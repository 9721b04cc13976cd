package io.copysync.source.postgres.slot;

import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.ServerErrorMessage;
import org.slf4j.LoggerFactory;

/**
 * Explains why a row of the source cannot be read: its text has no form in UTF-8, or it is too large. No retry helps, so
 * the message names the table and a way out.
 */
public final class UnreadableRows {
    /** The SQLSTATE for a change from a time at which the publication did not exist. */
    public static final String PUBLICATION_MISSING = "42704";

    private static final String TOO_LARGE = "54000";

    /** A streamed row is in memory three times: as received, as decoded, and as encoded for the target. */
    private static final long LARGEST_ROW = Runtime.getRuntime().maxMemory() / 3;

    private static final Pattern LSN = Pattern.compile("\\b[0-9A-F]{1,8}/[0-9A-F]{1,8}\\b");
    private static final int MOST_MESSAGES_SEARCHED = 5_000_000;

    /** Takes the slot's arguments and a condition. Bytes 2 to 5 of a row's message are its table's OID. */
    private static final String SEARCH = """
            SELECT count(*), (array_agg(('x' || encode(substring(data FROM 2 FOR 4), 'hex'))::bit(32)::bigint)
              FILTER (WHERE chr(get_byte(data, 0)) IN ('I', 'U', 'D') AND %2$s))[1]
            FROM pg_logical_slot_peek_binary_changes(?, NULL, ?, %1$s)""";

    private UnreadableRows() {}

    /** Refuses a message of the log that the heap cannot carry to the target. */
    public static void checkSize(int bytes) throws SQLException {
        if (bytes > LARGEST_ROW) {
            throw new SQLException(
                    "It has " + (bytes >> 20) + " MB, and a third of the Java heap is the limit.", TOO_LARGE);
        }
    }

    /** Explains a failure to copy a table, if a row is the cause. */
    public static Optional<NeedsAttentionException> inCopy(TableName table, Throwable failure) {
        return cause(failure).map(cause -> explain(table, cause, ""));
    }

    /** Finds the cause of a failure, if it is an unreadable row. */
    public static Optional<Throwable> cause(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof OutOfMemoryError
                    || (cause instanceof SQLException sql
                            && (isBadText(sql) || SqlErrors.state(sql).equals(TOO_LARGE)))) {
                return Optional.of(cause);
            }
        }
        return Optional.empty();
    }

    /** Explains a {@link #cause} that ended a stream. The slot must be free. */
    public static NeedsAttentionException inLog(Slot slot, Throwable cause) {
        Optional<String> condition = cause instanceof SQLException sql && isBadText(sql)
                ? PgDriver.serverError(sql)
                        .map(ServerErrorMessage::getWhere)
                        .flatMap(context -> LSN.matcher(context).results().reduce((first, last) -> last))
                        .map(MatchResult::group)
                        .map(lsn -> "lsn = '" + lsn + "'")
                : Optional.of("length(data) > " + LARGEST_ROW / 2);
        return explain(
                condition.flatMap(test -> findTable(slot, test)).orElse(null),
                cause,
                "\nThe log keeps the row as it was. To get past it after either of those:  copysync resync");
    }

    private static boolean isBadText(SQLException e) {
        return List.of("22021", "22P05").contains(SqlErrors.state(e));
    }

    /** The cause is not attached, since callers take a data error in the chain of causes for a rejection by the target. */
    private static NeedsAttentionException explain(@Nullable TableName table, Throwable cause, String afterwards) {
        NeedsAttentionException failure = new NeedsAttentionException(message(table, cause, afterwards));
        return table == null ? failure : failure.inRowOf(table);
    }

    private static String message(@Nullable TableName table, Throwable cause, String afterwards) {
        String name = table == null ? "a table" : table.toString();
        String exclude = "or leave the table out:  --set tables.exclude=" + (table == null ? "TABLE" : table);
        if (cause instanceof SQLException sql && isBadText(sql)) {
            return "A row of " + name + " in the source has text that cannot be read as UTF-8: "
                    + SqlErrors.describe(sql) + "\nCorrect or delete the row in the source, " + exclude + afterwards;
        }
        String detail = cause instanceof SQLException sql
                ? SqlErrors.describe(sql)
                : "The Java heap of " + (Runtime.getRuntime().maxMemory() >> 20) + " MB ran out.";
        return "A row of " + name + " in the source is too large to read: " + detail
                + "\nGive Java a heap of four times the row's size, as with JAVA_OPTS=-Xmx4g. PostgreSQL"
                + " cannot send a row of more than 1 GB."
                + "\nOtherwise shorten or delete the row in the source, " + exclude + afterwards;
    }

    /**
     * The server's error does not name the table. So the source decodes the log once more, without converting its text
     * or sending it, and looks for the row's message.
     */
    private static Optional<TableName> findTable(Slot slot, String condition) {
        record Found(long messages, long oid) {}
        String search = SEARCH.formatted(slot.pluginArguments(false), condition);
        try (Connection connection = Connections.open(slot.url(), Map.of("allowEncodingChanges", "true"))) {
            Sql.execute(connection, "SET client_encoding = 'SQL_ASCII'; SET statement_timeout = '10min'");
            for (int messages = 1000; messages < MOST_MESSAGES_SEARCHED; messages *= 8) {
                int limit = messages;
                Found found = slot.whenFree(() -> Sql.list(
                                connection,
                                search,
                                row -> new Found(row.getLong(1), row.getLong(2)),
                                slot.name(),
                                limit))
                        .get(0);
                if (found.oid() != 0 || found.messages() < limit) {
                    Sql.execute(connection, "SET client_encoding = 'UTF8'");
                    return Sql.list(
                                    connection,
                                    "SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ?::oid",
                                    row -> new TableName(row.getString(1), row.getString(2)),
                                    found.oid())
                            .stream()
                            .findFirst();
                }
            }
        } catch (SQLException e) {
            LoggerFactory.getLogger(UnreadableRows.class)
                    .warn("Cannot find the row's table: {}", SqlErrors.describe(e));
        }
        return Optional.empty();
    }
}

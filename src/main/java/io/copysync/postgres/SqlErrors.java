package io.copysync.postgres;

import static java.util.stream.Collectors.joining;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.ServerUrl;
import java.io.EOFException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.sql.SQLTransientException;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.util.ServerErrorMessage;

/** Classifies a database error by whether a retry can help, and turns it into a message for the user. */
public final class SqlErrors {
    /**
     * The SQLSTATEs of conditions that end by themselves: a lost or refused connection, a conflict between transactions,
     * a lack of disk, memory or connections, a cancel or shutdown, a lock, and a server that is read-only for now.
     */
    private static final Pattern KNOWN_TO_PASS =
            Pattern.compile("0800[01367]|08S01|4000[013]|40P01|53[0-3]00|57014|57P0[1235]|55P03|55006|25006|25P0[34]");

    /**
     * The classes that hold both passing and permanent errors, so that only a retry can tell. YugabyteDB reports a
     * change of leader as XX000, and PostgreSQL reports a corrupt page in the same class.
     */
    private static final Pattern MAY_PASS = Pattern.compile("|72000|(08|40|53|57|58|XX)...");

    private static final Pattern STALE_CATALOG =
            Pattern.compile("Catalog Version Mismatch: A DDL occurred|schema version mismatch for table");

    private static final List<Class<? extends Exception>> PASSING_CAUSES = List.of(
            SQLTransientException.class,
            SQLRecoverableException.class,
            SocketException.class,
            InterruptedIOException.class,
            UnknownHostException.class,
            EOFException.class);

    private SqlErrors() {}

    /**
     * Returns a {@link TransientException} if a retry may help, and otherwise a {@link NeedsAttentionException}.
     *
     * @param doing what failed, as the start of a sentence: "Cannot write public.orders"
     */
    public static CopySyncException explain(String doing, SQLException e) {
        String state = state(e);
        String message = doing + ": " + describe(e);
        if (state.startsWith("28") || state.equals("08004")) {
            return new NeedsAttentionException(
                    message + "\nCheck the user and password in the URL, PGPASSWORD or ~/.pgpass, and pg_hba.conf.", e);
        }
        if (state.equals("3D000")) {
            return new NeedsAttentionException(message + "\nCorrect the URL, or run CREATE DATABASE there.", e);
        }
        if (state.equals("42501")) {
            return new NeedsAttentionException(
                    message + "\nGrant the role that privilege. docs/operations.md lists what it needs.", e);
        }
        if (exceedsTempFileLimit(e)) {
            return new NeedsAttentionException(
                    message
                            + "\nHave a superuser raise the limit there:  ALTER ROLE name SET temp_file_limit = '50GB';",
                    e);
        }
        if (state.equals("08001")) {
            return new TransientException(message + "\nCheck the host and port, and that the server runs.", e);
        }
        boolean retry = isKnownToPass(e) || MAY_PASS.matcher(state).matches();
        return retry ? new TransientException(message, e) : new NeedsAttentionException(message, e);
    }

    /**
     * Whether a failure is of a kind that ends by itself, so that it may be retried without limit. The first SQLSTATE in
     * the chain of causes decides. Without one, network failures pass, and so does a {@link TransientException} that has
     * no cause, since the code that threw it knew the condition.
     */
    public static boolean isKnownToPass(Throwable failure) {
        for (Throwable cause = failure; cause != null; cause = cause.getCause()) {
            if (cause instanceof SQLException sql && !state(sql).isEmpty()) {
                return KNOWN_TO_PASS.matcher(state(sql)).matches();
            }
            for (Class<? extends Exception> passing : PASSING_CAUSES) {
                if (passing.isInstance(cause)) {
                    return true;
                }
            }
        }
        return failure instanceof TransientException && failure.getCause() == null;
    }

    /** Whether the rows are at fault: a bad value, a constraint, a trigger's refusal or a size limit. */
    public static boolean blamesData(SQLException e) {
        return Stream.of("22", "23", "27", "44", "P0", "54000").anyMatch(state(e)::startsWith);
    }

    /** Whether a row did not fit into a page. */
    public static boolean isRowTooBig(SQLException e) {
        return isRaisedBy(e, "54000", "RelationGetBufferForTuple");
    }

    /** Whether a statement's sorts and hashes needed more disk than {@code temp_file_limit} allows. */
    public static boolean exceedsTempFileLimit(SQLException e) {
        return isRaisedBy(e, "53400", "FileWriteV?");
    }

    private static boolean isRaisedBy(SQLException e, String state, String routine) {
        return state.equals(e.getSQLState())
                && PgDriver.serverError(e)
                        .map(ServerErrorMessage::getRoutine)
                        .filter(name -> name.matches(routine))
                        .isPresent();
    }

    /**
     * Returns the SQLSTATE, or an empty string. Some conditions come with a general code, and get the specific one
     * here. The routine that raised them tells PostgreSQL's apart, since its messages may be translated.
     */
    public static String state(SQLException e) {
        String state = Objects.toString(e.getSQLState(), "");
        SQLException original = e.getCause() instanceof SQLException cause ? cause : e;
        String message = PgDriver.serverError(original)
                .map(ServerErrorMessage::getMessage)
                .orElse("");
        // YugabyteDB refuses NaN and infinity as missing features, and may report an expired snapshot as an internal
        // error.
        if (state.equals("0A000") && message.startsWith("DECIMAL does not support")) {
            return "22003";
        }
        if (state.equals("XX000") && message.contains("Snapshot too old")) {
            return "72000";
        }
        // Another session's DDL has overtaken this one's view of the catalog, as happens between YugabyteDB's nodes.
        if (state.matches("XX000|42...")
                && STALE_CATALOG.matcher(String.valueOf(original.getMessage())).find()) {
            return "40001";
        }
        String routine = PgDriver.serverError(original)
                .map(ServerErrorMessage::getRoutine)
                .orElse("");
        return switch (state + " " + routine) {
            // A standby refuses SET TRANSACTION READ WRITE.
            case "0A000 call_bool_check_hook" -> "25006";
            // The database has ALLOW_CONNECTIONS false.
            case "55000 CheckMyDatabase" -> "57P03";
            default -> state;
        };
    }

    /** Returns the server's message with its detail and hint, on one line. */
    public static String describe(SQLException e) {
        ServerErrorMessage server = PgDriver.serverError(e).orElse(null);
        if (server == null) {
            return ServerUrl.hidePasswords(String.valueOf(e.getMessage()));
        }
        return Stream.of(server.getMessage() + ".", server.getDetail(), server.getHint())
                .filter(Objects::nonNull)
                .collect(joining(" "));
    }
}

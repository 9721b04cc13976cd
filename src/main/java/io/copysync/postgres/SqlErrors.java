package io.copysync.postgres;

import static java.util.stream.Collectors.joining;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.ServerUrl;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;

/** Tells from a server's error whether a retry can help, and words it for the user. */
public final class SqlErrors {
    /** Connections, resources, shutdowns, conflicts between transactions, locks, and a server in recovery. */
    private static final List<String> PASSING = List.of("08", "40", "53", "57", "58", "XX", "55P03", "55006", "25006");

    private SqlErrors() {}

    /**
     * The exception that a command ends with.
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
        if (state.equals("08001")) {
            return new TransientException(message + "\nCheck the host and port, and that the server runs.", e);
        }
        boolean passing = state.isEmpty() || PASSING.stream().anyMatch(state::startsWith);
        return passing ? new TransientException(message, e) : new NeedsAttentionException(message, e);
    }

    /** Whether the rows are at fault: a bad value, a constraint, a trigger's refusal or a size limit. */
    public static boolean blamesData(SQLException e) {
        return Stream.of("22", "23", "27", "44", "P0", "54000").anyMatch(state(e)::startsWith);
    }

    public static String state(SQLException e) {
        return Objects.toString(e.getSQLState(), "");
    }

    /** The server's message with its detail and hint, on one line. */
    public static String describe(SQLException e) {
        ServerErrorMessage server = e instanceof PSQLException driver ? driver.getServerErrorMessage() : null;
        if (server == null) {
            return ServerUrl.hidePasswords(String.valueOf(e.getMessage()));
        }
        return Stream.of(server.getMessage() + ".", server.getDetail(), server.getHint())
                .filter(Objects::nonNull)
                .collect(joining(" "));
    }
}

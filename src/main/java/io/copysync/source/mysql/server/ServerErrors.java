package io.copysync.source.mysql.server;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.SqlErrors;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;

/** Words a MySQL or MariaDB error for the user. Only an error that is known to pass by itself leads to a retry. */
public final class ServerErrors {
    public static final int DATABASE_DENIED = 1044;
    private static final int LOCK_TIMEOUT = 1205;

    private static final Set<Integer> MISSING = Set.of(1049, 1146);
    private static final Set<Integer> DENIED = Set.of(DATABASE_DENIED, 1142, 1143, 1227, 1370);
    private static final Set<Integer> REFUSED = Set.of(1045, 1130, 1698, 1820, 1862, 3118, 3159, 4151);
    /** Too many connections, a shutdown, a lock that was not got, a killed statement, a tablespace that is being replaced. */
    private static final Set<Integer> PASSING = Set.of(1040, 1053, 1203, LOCK_TIMEOUT, 1213, 1226, 1317, 1814, 1927);

    private ServerErrors() {}

    public static boolean isDenied(SQLException e) {
        return DENIED.contains(e.getErrorCode());
    }

    public static boolean isMissingTable(SQLException e) {
        return MISSING.contains(e.getErrorCode());
    }

    public static boolean isLockTimeout(SQLException e) {
        return e.getErrorCode() == LOCK_TIMEOUT;
    }

    public static CopySyncException explain(String doing, SQLException e) {
        String cause = String.valueOf(e.getMessage()).lines().findFirst().orElse("");
        String message = doing + ": " + ServerUrl.hidePasswords(cause.replaceAll("^\\(conn=-?\\d+\\) |\\.$", "")) + ".";
        String state = SqlErrors.state(e);
        if (isDenied(e)) {
            return new NeedsAttentionException(
                    message + "\nGrant that privilege. docs/mysql.md lists what is needed.", e);
        }
        if (REFUSED.contains(e.getErrorCode()) || state.startsWith("28")) {
            return new NeedsAttentionException(
                    message + "\nCheck the user and password in the URL or MYSQL_PWD, and the URL's sslMode.", e);
        }
        if (isCausedBy(e, GeneralSecurityException.class)
                || cause.matches("(?i).*(SSL|TLS).*(not (enabled|support|provided)).*")) {
            return new NeedsAttentionException(
                    message + "\nCheck the URL's sslMode and trustStore, and the server's certificate.", e);
        }
        if (state.startsWith("08") || isCausedBy(e, IOException.class) || isCausedBy(e, TimeoutException.class)) {
            return new TransientException(
                    message + "\nCheck the URL's host, port and sslMode, and that the server runs.", e);
        }
        // Without its cause it is retried without limit. The SQLSTATEs of these errors do not show that they pass.
        return PASSING.contains(e.getErrorCode())
                ? new TransientException(message)
                : new NeedsAttentionException(message, e);
    }

    private static boolean isCausedBy(Throwable failure, Class<? extends Throwable> type) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).anyMatch(type::isInstance);
    }
}

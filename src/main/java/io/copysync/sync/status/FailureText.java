package io.copysync.sync.status;

import io.copysync.CopySyncException;
import io.copysync.SettingsException;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ConditionText;
import java.sql.SQLException;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.util.ServerErrorMessage;

/**
 * Words a failure for the target's state and for the page, which more people can read than the log. Our own words never
 * hold a hidden value. Those of a server or a library pass only if their kind of error is known to quote no row.
 */
public final class FailureText {
    /** The classes of SQLSTATE that concern a connection, a privilege, a resource or the schema. */
    private static final Pattern QUOTES_NO_ROW = Pattern.compile("(08|0A|25|28|2B|3D|3F|40|42|53|55|57|58|72)...");

    private static final Pattern ROW_KEY = Pattern.compile("(?s) \\([^=\\n]*=.*\\)");
    private static final String SEE_LOG = "The sync's log has the whole message.";
    private static final int MAX_LENGTH = 4000;

    private FailureText() {}

    public static String of(RuntimeException failure, Settings settings) {
        String text = ServerUrl.hidePasswords(withoutRows(failure));
        if (failure instanceof SettingsException && PrivacyKeys.hideValues(settings)) {
            // It may repeat what a server has said of a filter, in any form.
            text = subject(text) + ". " + SEE_LOG;
        }
        for (String condition : settings.each(PrivacyKeys.WHERE).values()) {
            text = new ConditionText(condition).hiddenIn(text);
        }
        return text.length() > MAX_LENGTH ? text.substring(0, MAX_LENGTH) + "...\n" + SEE_LOG : text;
    }

    private static String withoutRows(RuntimeException failure) {
        if (!(failure instanceof CopySyncException)) {
            return "Unexpected failure: " + failure.getClass().getName() + ". " + SEE_LOG;
        }
        String message = String.valueOf(failure.getMessage());
        Optional<Throwable> foreign = Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                .filter(cause ->
                        !cause.getClass().getName().startsWith("io.copysync.") || cause instanceof SQLException)
                .findFirst();
        if (foreign.isEmpty() || quotesNoRow(foreign.get())) {
            return message;
        }
        if (!(foreign.get() instanceof SQLException cause)) {
            return subject(message) + ": " + foreign.get().getClass().getName() + ". " + SEE_LOG;
        }
        String said = SqlErrors.describe(cause);
        int at = message.indexOf(said);
        return at < 0
                ? subject(message) + ": " + summary(cause)
                : ROW_KEY.matcher(message.substring(0, at)).replaceFirst("")
                        + summary(cause)
                        + message.substring(at + said.length());
    }

    private static boolean quotesNoRow(Throwable cause) {
        if (cause instanceof SQLException sql && !SqlErrors.state(sql).isEmpty()) {
            return QUOTES_NO_ROW.matcher(SqlErrors.state(sql)).matches();
        }
        return cause instanceof VirtualMachineError || cause instanceof LinkageError || SqlErrors.isKnownToPass(cause);
    }

    /** PostgreSQL names a violated constraint in its message, and has the row only in the detail. A trigger may say anything. */
    private static String summary(SQLException cause) {
        String state = SqlErrors.state(cause);
        return PgDriver.serverError(cause)
                .filter(error -> state.startsWith("23") && isRaisedByServer(error))
                .map(ServerErrorMessage::getMessage)
                .map(message -> message + ".")
                .orElse((state.isEmpty() ? "" : "SQLSTATE " + state + ". ") + SEE_LOG);
    }

    private static boolean isRaisedByServer(ServerErrorMessage error) {
        return error.getTable() != null && !"exec_stmt_raise".equals(error.getRoutine());
    }

    /** What has failed, which a message says before it quotes anything. */
    private static String subject(String message) {
        return message.split(": | \\(|\\.?\\n|\\.$", 2)[0];
    }
}

package io.copysync.source.postgres.slot;

import io.copysync.event.Finding;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Tells whether the source would take the stream for a synchronous standby. The application's commits would then wait for
 * the target, and no longer for a real standby. The stream's application name is unique, so only a {@code *} matches it.
 */
public final class SynchronousStandbys {
    /** A name in double quotes, or else a bare name, keyword or number. */
    private static final Pattern WORD = Pattern.compile("\"((?:[^\"]|\"\")*)\"|([^\\s,()\"]+)");

    private SynchronousStandbys() {}

    /** A source that is itself a standby has no synchronous standbys. */
    public static Optional<Finding> check(Connection connection) throws SQLException {
        return check(Sql.text(
                connection,
                "SELECT CASE WHEN pg_is_in_recovery() THEN '' ELSE current_setting('synchronous_standby_names') END"));
    }

    public static Optional<Finding> check(String setting) {
        List<String> names = WORD.matcher(setting)
                .results()
                .map(word -> word.group(1) == null ? word.group(2) : word.group(1))
                .toList();
        String has = "The source has synchronous_standby_names = '" + setting + "'";
        if (names.contains("*")) {
            return Optional.of(Finding.problem(
                    has + ", so the sync would count as a synchronous standby, and commits would wait for it.",
                    "In that setting, list the real standbys by their application_name in place of *, and reload."));
        }
        if (names.stream().anyMatch(name -> name.regionMatches(true, 0, "copysync", 0, "copysync".length()))) {
            return Optional.of(Finding.warning(
                    has + ", but the sync never acts as a synchronous standby. Commits may wait for one for ever.",
                    "Take copysync out of that setting, and reload."));
        }
        return Optional.empty();
    }
}

package io.copysync.cli;

import static java.util.stream.Collectors.joining;

import io.copysync.config.PrivacyKeys;
import io.copysync.config.ServerUrl;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The options with which the user has named a sync. It adds them to each command that a message gives, so that the
 * command works as printed. Such a command follows a colon and two spaces, and ends with its line.
 */
final class Invocation {
    static final Invocation NONE = new Invocation(null, null, null, Map.of());

    private static final Pattern COMMAND = Pattern.compile("(: {2,}copysync (?!settings)[a-z-]+)(.*)");
    private static final Pattern SECRET_KEY = Pattern.compile("(?i).*(secret|password|token|credential|jaas).*");

    private final String options;

    Invocation(@Nullable String file, @Nullable String source, @Nullable String target, Map<String, String> overrides) {
        List<String> words = new ArrayList<>();
        if (file != null) {
            words.add("-c " + quote(file));
        }
        if (source != null) {
            words.add("--source " + shown("", "source.url", source));
        }
        if (target != null) {
            words.add("--target " + shown("", "target.url", target));
        }
        overrides.forEach((key, value) -> words.add("--set " + shown(key + "=", key, value)));
        this.options = words.stream().map(word -> " " + word).collect(joining());
    }

    String complete(String message) {
        return COMMAND.matcher(message).replaceAll(command -> {
            String rest = command.group(2);
            // What follows resync is a table's name, which may hold anything.
            boolean isName = command.group(1).endsWith("resync") && !rest.isBlank();
            return Matcher.quoteReplacement(command.group(1) + options + (isName ? " " + quote(rest.strip()) : rest));
        });
    }

    /** A writer that completes each text that it is given in one piece. */
    PrintWriter completing(PrintWriter out) {
        return new PrintWriter(out, true) {
            @Override
            public void write(String text) {
                super.write(complete(text));
            }
        };
    }

    /** A secret, or a filter's literal, is replaced by a variable. The shell refuses the command until that is set. */
    private static String shown(String prefix, String key, String value) {
        boolean secret = (SECRET_KEY.matcher(key).matches() && !key.matches("(?i)(table|column|schema|type)\\..*"))
                || !ServerUrl.hidePasswords(value).equals(value)
                || (PrivacyKeys.WHERE.match(key).isPresent() && value.matches("(?s).*['$].*"));
        String variable = key.toUpperCase(Locale.ROOT).replaceAll("[^A-Z0-9]+", "_");
        return secret ? (prefix.isEmpty() ? "" : quote(prefix)) + "\"${" + variable + ":?}\"" : quote(prefix + value);
    }

    private static String quote(String word) {
        return word.matches("[\\w@%+=:,./-]+") ? word : "'" + word.replace("'", "'\\''") + "'";
    }
}

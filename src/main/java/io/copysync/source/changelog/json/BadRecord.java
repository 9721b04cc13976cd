package io.copysync.source.changelog.json;

import io.copysync.config.FixWording;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Settings;
import org.jspecify.annotations.Nullable;

/** A record that cannot be applied with certainty. The message gives the cause and the fix, and the reader that catches it adds the line or offset. */
public final class BadRecord extends RuntimeException {
    private static final long serialVersionUID = 1L;
    private static final int SHOWN = 60;

    // A message marks the log's own text with these, so that it can be left out where rules hide data.
    private static final char VALUE_START = '\uFDD0';
    private static final char VALUE_END = '\uFDD1';

    private final String marked;

    public BadRecord(String message) {
        super(unmarked(message));
        this.marked = message;
    }

    /** This error, said of a part of the record. */
    public BadRecord within(String part) {
        return new BadRecord(part + ": " + marked);
    }

    /** This error with a further way out. */
    public BadRecord withAdvice(String advice) {
        return new BadRecord(marked + " " + advice);
    }

    /** The message. Under a rule that hides data, it quotes nothing from the log, since any text there may be hidden. */
    public String message(Settings settings) {
        return PrivacyKeys.hideAnything(settings)
                ? marked.replaceAll("(?s)" + VALUE_START + ".*?" + VALUE_END, "(hidden by rules)")
                : unmarked(marked);
    }

    /** Marks a text from the log for use in a message. */
    public static String quote(String text) {
        return VALUE_START + unmarked(text) + VALUE_END;
    }

    private static String unmarked(String text) {
        return text.replace(String.valueOf(VALUE_START), "").replace(String.valueOf(VALUE_END), "");
    }

    /** The error for a value of the wrong kind. */
    public static BadRecord expected(String what, @Nullable Object value) {
        return new BadRecord(show(value) + " is not " + what + ".");
    }

    /** A tombstone that cannot be applied, and that no delete before it has made needless. */
    public static BadRecord keylessTombstone() {
        return new BadRecord("it is a tombstone, which deletes a row, and it has no key in JSON to tell which. Keep"
                + " Debezium's keys with the records, or set delete.tombstone.handling.mode=rewrite where they are"
                + " flattened.");
    }

    /** The message with settings in place of the flags of {@code replay}, for the sink and for connectors. */
    public String inTermsOfSettings(Settings settings) {
        return FixWording.withoutFlags(message(settings))
                .replaceAll("--key (\\S+)=", "table.$1.key=")
                .replace("--key", "table.*.key")
                .replace("replay again", "start again");
    }

    /** A value as JSON, shortened for a message. */
    public static String show(@Nullable Object value) {
        String json = Texts.json(value);
        return quote(json.length() > SHOWN ? json.substring(0, SHOWN) + "..." : json);
    }
}

package io.copysync.event;

import io.copysync.CopySyncException;
import java.util.List;
import java.util.function.Function;

/**
 * What a check of a source or target found. Not part of the public API.
 *
 * @param blocking whether a sync cannot start like this; otherwise it is a warning
 * @param text the place and the cause
 * @param fix what to run or set
 */
public record Finding(boolean blocking, String text, String fix) {
    public static Finding problem(String text, String fix) {
        return new Finding(true, text, fix);
    }

    public static Finding warning(String text, String fix) {
        return new Finding(false, text, fix);
    }

    /** Throws the blocking ones of these findings, if there are any, as one failure. */
    public static void refuse(List<Finding> findings, Function<String, CopySyncException> failure) {
        List<String> problems = findings.stream()
                .filter(Finding::blocking)
                .map(Finding::toString)
                .toList();
        if (!problems.isEmpty()) {
            throw failure.apply(String.join("\n\n", problems));
        }
    }

    @Override
    public String toString() {
        return text + "\n" + fix;
    }
}

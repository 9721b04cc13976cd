package io.copysync.config;

import static java.util.stream.Collectors.joining;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.TransientException;
import java.util.function.Supplier;

/** Rewords a failure's fix for a program that embeds copysync, which has no command line to give flags on. */
public final class FixWording {
    private FixWording() {}

    /** Runs work, and rewords what it fails with. */
    public static <T> T forProgram(Supplier<T> work) {
        try {
            return work.get();
        } catch (CopySyncException e) {
            throw withoutFlags(e);
        }
    }

    /** Rewords a failure to name settings where it named flags. One that names no flag is returned as it is. */
    public static RuntimeException withoutFlags(RuntimeException failure) {
        String message = String.valueOf(failure.getMessage());
        String reworded = withoutFlags(message);
        if (!(failure instanceof CopySyncException) || reworded.equals(message)) {
            return failure;
        }
        RuntimeException copy = copy(failure, reworded);
        copy.setStackTrace(failure.getStackTrace());
        return copy;
    }

    /** A line that gives a whole {@code copysync} command keeps its flags. */
    public static String withoutFlags(String message) {
        return message.lines()
                .map(line -> line.matches(".*copysync [a-z-]+ --set .*")
                        ? line
                        : line.replaceAll(" Give --\\S+ \\S+, or a file with -c\\.", "")
                                .replace("--set ", "")
                                .replaceAll(
                                        "add --loosen-rules to one .*",
                                        "start once with the builder's loosenRules(), or a sink's loosen-rules=true."))
                .collect(joining("\n"));
    }

    private static RuntimeException copy(RuntimeException failure, String message) {
        Throwable cause = failure.getCause();
        if (failure instanceof NeedsAttentionException) {
            return cause == null ? new NeedsAttentionException(message) : new NeedsAttentionException(message, cause);
        }
        if (failure instanceof TransientException) {
            return cause == null ? new TransientException(message) : new TransientException(message, cause);
        }
        return new SettingsException(message);
    }
}

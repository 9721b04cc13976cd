package io.copysync;

import org.jspecify.annotations.Nullable;

/** A failure whose message gives the place, the cause and the fix. It never holds a password. */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know that Javadoc allows @hidden on members.
public abstract sealed class CopySyncException extends RuntimeException
        permits SettingsException, NeedsAttentionException, TransientException {
    private static final long serialVersionUID = 1L;

    CopySyncException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    /**
     * The place and the cause, which are the message's first line.
     *
     * @hidden
     */
    public String problem() {
        return String.valueOf(getMessage()).lines().findFirst().orElse("");
    }
}

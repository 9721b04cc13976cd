package io.copysync;

import org.jspecify.annotations.Nullable;

/** A failure whose message gives the place, the cause and the fix. It never holds a password. */
public abstract sealed class CopySyncException extends RuntimeException
        permits SettingsException, NeedsAttentionException, TransientException {
    private static final long serialVersionUID = 1L;

    CopySyncException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }
}

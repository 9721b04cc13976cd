package io.copysync;

/** A person must act, and a restart will not help. The command line exits with 3. */
public final class NeedsAttentionException extends CopySyncException {
    private static final long serialVersionUID = 1L;

    public NeedsAttentionException(String message) {
        super(message, null);
    }

    public NeedsAttentionException(String message, Throwable cause) {
        super(message, cause);
    }
}

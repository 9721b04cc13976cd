package io.copysync;

/** A later attempt may succeed. The command line exits with 4. */
public final class TransientException extends CopySyncException {
    private static final long serialVersionUID = 1L;

    public TransientException(String message) {
        super(message, null);
    }

    public TransientException(String message, Throwable cause) {
        super(message, cause);
    }
}

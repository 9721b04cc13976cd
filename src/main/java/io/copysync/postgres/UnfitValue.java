package io.copysync.postgres;

/** A value that its column would not keep exactly. The message is the cause, as part of a sentence. */
public final class UnfitValue extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public UnfitValue(String cause) {
        super(cause, null, false, false);
    }
}

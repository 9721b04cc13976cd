package io.copysync.target.copy;

/** A value that its column would not keep exactly. The message is the cause, as part of a sentence. */
final class UnfitValue extends RuntimeException {
    private static final long serialVersionUID = 1L;

    UnfitValue(String cause) {
        super(cause, null, false, false);
    }
}

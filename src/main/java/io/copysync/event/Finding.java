package io.copysync.event;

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

    @Override
    public String toString() {
        return text + "\n" + fix;
    }
}

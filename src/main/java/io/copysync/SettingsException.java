package io.copysync;

/** Wrong usage or settings. The command line exits with 2. */
public final class SettingsException extends CopySyncException {
    private static final long serialVersionUID = 1L;

    public SettingsException(String message) {
        super(message, null);
    }
}

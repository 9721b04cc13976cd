package io.copysync.cli;

import io.copysync.config.Settings;
import picocli.CommandLine.Option;

/** The option of the commands that may give up a stored rule. */
final class LoosenOption {
    @Option(
            names = "--loosen-rules",
            description =
                    "Give up the masks, filters and other rules that the sync has run with and these settings lack.")
    private boolean loosen;

    Settings applyTo(Settings settings) {
        return settings.looseningRules(loosen);
    }
}

package io.copysync.cutover;

import io.copysync.SettingsException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.migrate.MigrationCheck;
import io.copysync.target.Target;
import io.copysync.target.wiring.Engines;
import java.util.List;

/** Tells before a migration starts what the servers lack for {@code cutover --fall-back}. It changes nothing. */
public final class WayBackForecast {
    private static final String OPTIONAL = "\nWithout --fall-back, a cutover does not need this.";

    private WayBackForecast() {}

    /** Gives warnings, since the way back is a choice. There are none for a sync that cannot be reversed at all. */
    public static List<Finding> of(Settings settings) {
        if (settings.find(Keys.SOURCE_URL).isEmpty()
                || settings.find(Keys.TARGET_URL).isEmpty()
                || !MigrationCheck.isDump(settings)) {
            return List.of();
        }
        try (Target target = Target.open(settings, Engines.newResources())) {
            return new ReverseSync(settings, target.dialect())
                    .problemsOfServers().stream()
                            .map(problem -> (problem + OPTIONAL).split("\n", 2))
                            .map(lines -> Finding.warning(lines[0], lines[1]))
                            .toList();
        } catch (SettingsException e) {
            return List.of();
        }
    }
}

package io.copysync.cutover;

import io.copysync.SettingsException;
import io.copysync.TransientException;
import io.copysync.admin.FixScript;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.migrate.MigrationCheck;
import io.copysync.target.Target;
import io.copysync.target.wiring.Engines;
import java.util.List;
import java.util.function.BiFunction;

/** Tells before a migration starts what the servers lack for {@code cutover --fall-back}. It changes nothing. */
public final class WayBackForecast {
    private static final String OPTIONAL = "\nWithout --fall-back, a cutover does not need this.";

    private WayBackForecast() {}

    /** Gives warnings, since the way back is a choice. There are none for a sync that cannot be reversed at all. */
    public static List<Finding> warnings(Settings settings) {
        return forecast(settings, (sync, problem) -> {
            Finding named = sync.withHosts(problem);
            return Finding.warning(named.text(), named.fix() + OPTIONAL);
        });
    }

    /** The same problems for a {@link FixScript}, which leaves each statement to the reader's decision. */
    public static List<Finding> fixes(Settings settings) {
        return forecast(
                settings,
                (sync, problem) -> Finding.warning(
                        sync.withHosts(problem).text(),
                        FixScript.onOtherServer("If you want a way back", problem.fix())));
    }

    private static List<Finding> forecast(Settings settings, BiFunction<ReverseSync, Finding, Finding> wording) {
        if (settings.find(Keys.SOURCE_URL).isEmpty()
                || settings.find(Keys.TARGET_URL).isEmpty()
                || !MigrationCheck.isDump(settings)) {
            return List.of();
        }
        try (Target target = Target.open(settings, Engines.newResources())) {
            ReverseSync sync = new ReverseSync(settings, target.dialect());
            return sync.problemsOfServers().stream()
                    .map(problem -> wording.apply(sync, problem))
                    .toList();
        } catch (SettingsException e) {
            return List.of();
        } catch (TransientException e) {
            return List.of(
                    Finding.warning("The way back could not be checked: " + e.getMessage(), "Check again." + OPTIONAL));
        }
    }
}

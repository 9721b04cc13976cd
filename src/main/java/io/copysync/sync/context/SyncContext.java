package io.copysync.sync.context;

import io.copysync.config.Settings;
import io.copysync.pipeline.Meters;
import io.copysync.shape.ShapeRules;
import io.copysync.source.live.LiveSource;
import io.copysync.source.wiring.LiveSources;
import io.copysync.sync.status.Lookout;
import io.copysync.sync.status.SyncHealth;
import io.copysync.target.Resources;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * What outlives each run of a live sync.
 *
 * @param ownSource opens the source, if it is not the one that the settings name
 */
public record SyncContext(
        Settings settings,
        Resources resources,
        Meters meters,
        SyncHealth health,
        SyncSignals signals,
        Warnings warnings,
        Lookout lookout,
        @Nullable Function<ShapeRules, LiveSource> ownSource) {
    public LiveSource openSource(ShapeRules rules) {
        return ownSource == null ? LiveSources.open(settings, rules) : ownSource.apply(rules);
    }

    /** Notes that a batch or a copy is durable in the target. */
    public void progressed() {
        signals.progressed();
        health.committed();
    }
}

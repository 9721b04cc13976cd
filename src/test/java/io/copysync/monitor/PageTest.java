package io.copysync.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.wiring.Engines;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PageTest {
    @Test
    void aCopysPeakLeavesTheStreamItsOwnAxis() {
        SyncSupervisor idle = new SyncSupervisor(
                Settings.of(Map.of("source.url", "postgresql://127.0.0.1/shop")), Engines.newResources());
        List<RecentSamples.Sample> samples =
                List.of(new RecentSamples.Sample(0, 0, 1e6, 0), new RecentSamples.Sample(100, 50, 0, 0));

        assertThat(Page.render("shop", idle.meters(), idle.health(), samples))
                .contains(">100 per second<", ">1,000,000 rows per second<");
    }
}

package io.copysync.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.sync.SyncSupervisor;
import io.copysync.target.wiring.Engines;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PageTest {
    private final Settings settings = Settings.of(Map.of(
            "source.url", "postgresql://app:CLEAR@127.0.0.1/shop?sslpassword=CLEAR",
            "target.url", "postgresql://127.0.0.1/warehouse?password=CLEAR",
            "mask.secret", "CLEAR",
            "column.<b>.mask", "hash",
            "tables.exclude", "audit_*",
            "table.orders.where", "region = 'CLEAR'"));
    private final SyncSupervisor idle = new SyncSupervisor(settings, Engines.newResources());

    @Test
    void eachChartHasItsOwnScaleBesideItAndThePresentValueAboveIt() {
        String page = render(new RecentSamples.Sample(0, 0, 1e6, 0), new RecentSamples.Sample(73, 50, 0, 0));

        assertThat(page).contains("\"scale\"><span>100<", "\"scale\"><span>1,000,000<");
        assertThat(page.lines()
                        .filter(line -> line.contains("class=\"now\""))
                        .map(line -> line.replaceAll("<.*?>", "")))
                .satisfiesExactly(
                        stream -> assertThat(stream)
                                .contains("73 read", "50 written")
                                .doesNotContain("100"),
                        copies -> assertThat(copies).contains(" 0 copied"),
                        lag -> assertThat(lag).endsWith(" s").doesNotContain(" 0.0 s"));
    }

    @Test
    void theServersAndRulesAreShownWithoutSecretsOrLiterals() {
        assertThat(render())
                .contains("postgresql://app@127.0.0.1/shop", "postgresql://127.0.0.1/warehouse")
                .contains("column.&lt;b>.mask = hash", "tables.exclude = audit_*", "table.orders.where")
                .doesNotContain("CLEAR");
    }

    @Test
    void theLastErrorStaysAfterTheSyncHasRecovered() {
        idle.health().retrying(new TransientException("The <target> is away."), settings);
        assertThat(render()).containsPattern("\"retrying\">2.*Z: The &lt;target> is away");

        idle.health().committed();
        assertThat(render()).containsPattern("\"past\">2.*Z: The &lt;target> is away");
    }

    private String render(RecentSamples.Sample... samples) {
        return Page.render(settings, idle.meters(), idle.health(), List.of(samples));
    }
}

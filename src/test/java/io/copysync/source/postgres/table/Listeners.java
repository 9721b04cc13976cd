package io.copysync.source.postgres.table;

import io.copysync.source.Intake;
import io.copysync.source.live.StreamPlan;
import io.copysync.source.postgres.catalog.Catalog;
import io.copysync.source.postgres.catalog.CatalogTable;
import io.copysync.source.postgres.catalog.CatalogWatch;
import io.copysync.source.postgres.catalog.Comparison;
import io.copysync.source.postgres.catalog.TableSketch;
import java.time.Duration;
import java.util.Map;

/** A listener as a stream has it, without a server. */
public final class Listeners {
    private Listeners() {}

    /** For a source whose one table has the OID 1, and is {@code t (id int PRIMARY KEY, v text)}. */
    public static LogListener ofOneTable(boolean binary, Intake intake) {
        CatalogTable table = new TableSketch().build();
        Catalog.View catalog = new Catalog.View(Map.of(1L, table), 0, 0, transaction -> true);
        return new LogListener(
                Map.of(1L, new StreamedTable(Comparison.fresh(table), 0)),
                Map.of(),
                new CatalogWatch(catalog, oid -> catalog),
                new StreamPlan("0/0", Map.of("1", "0/0"), binary, Map.of(), null),
                binary,
                Duration.ofHours(1),
                intake);
    }
}

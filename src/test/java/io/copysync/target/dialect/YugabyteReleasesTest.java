package io.copysync.target.dialect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.config.Settings;
import io.copysync.config.StorageKeys.DialectName;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class YugabyteReleasesTest {
    private static final Table HITS =
            new Table(new TableName("s", "hits"), List.of(Column.of("page", "text")), List.of());

    @ParameterizedTest
    @CsvSource({"2.20.7.1, false", "2024.2.4.0, false", "2.25.0.0, false", "2.25.1.0, true", "2025.1.0.0, true"})
    void everySupportedReleaseBatchesItsJoinsAndOnlyLaterOnesReadRowIds(String release, boolean readsRowIds) {
        YugabyteDialect dialect = dialect(release);
        assertThat(dialect.sessionSettings()).containsEntry("yb_bnl_batch_size", "1024");
        assertThat(dialect.rowIdentity(null, HITS.name()).contains("ybctid")).isEqualTo(readsRowIds);
        assertThat(dialect.limits(HITS)).noneMatch(Finding::blocking);
    }

    @Test
    void anOlderReleaseIsRefused() {
        assertThat(dialect("2.18.9.0").limits(HITS)).anyMatch(Finding::blocking);
        assertThatThrownBy(() -> dialect("2.18.9.0").createTable(HITS, HITS.name(), true))
                .hasMessageContaining("2.20 or later");
    }

    private static YugabyteDialect dialect(String release) {
        DialectName name = DialectName.YUGABYTEDB;
        return new YugabyteDialect(
                Settings.of(Map.of()),
                new Server(name, 110002, Set.of(name), false, false, "PostgreSQL 11.2-YB-" + release + "-b0"));
    }
}

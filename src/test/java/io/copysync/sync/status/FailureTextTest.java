package io.copysync.sync.status;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.config.Settings;
import io.copysync.postgres.SqlErrors;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FailureTextTest {
    private static final Settings PLAIN = Settings.of(Map.of());
    private static final Settings FILTERED =
            PLAIN.with("table.t.where", "mail <> 'CLEAR o''CLEARER' AND tenant = 4711");

    @Test
    void aServersWordsAboutARowAreLeftOut() {
        SQLException cause = new SQLException("invalid input syntax for type integer: CLEAR", "22P02");
        assertThat(FailureText.of(SqlErrors.explain("Cannot copy public.t", cause), PLAIN))
                .startsWith("Cannot copy public.t: SQLSTATE 22P02.")
                .doesNotContain("CLEAR");
        assertThat(FailureText.of(new NeedsAttentionException("Cannot read t: reworded CLEAR\nCLEAR", cause), PLAIN))
                .startsWith("Cannot read t: SQLSTATE 22P02.")
                .doesNotContain("CLEAR");
    }

    @Test
    void aLibrarysWordsAreLeftOut() {
        RuntimeException library = new NumberFormatException("CLEAR");
        assertThat(FailureText.of(library, PLAIN))
                .contains("NumberFormatException")
                .doesNotContain("CLEAR");
        assertThat(FailureText.of(new NeedsAttentionException("The connector failed: " + library, library), PLAIN))
                .contains("The connector failed", "NumberFormatException")
                .doesNotContain("CLEAR");
    }

    @Test
    void anErrorOfTheConnectionKeepsItsWordsButNoPassword() {
        SQLException cause = new SQLException("refused for postgresql://app:CLEAR@db/shop", "28P01");
        assertThat(FailureText.of(SqlErrors.explain("Cannot connect", cause), PLAIN))
                .contains("refused for", "pg_hba.conf")
                .doesNotContain("CLEAR");
    }

    @Test
    void aFiltersLiteralsAreLeftOut() {
        assertThat(FailureText.of(new NeedsAttentionException("No \"CLEAR o'CLEARER\" or 4711 in mail."), FILTERED))
                .isEqualTo("No \"*** ***'***\" or *** in mail.");
        assertThat(FailureText.of(new SettingsException("Cannot filter public.t: clear is no date."), FILTERED))
                .startsWith("Cannot filter public.t.")
                .doesNotContain("clear");
    }
}

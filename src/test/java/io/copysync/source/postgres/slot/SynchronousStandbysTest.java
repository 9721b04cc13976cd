package io.copysync.source.postgres.slot;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SynchronousStandbysTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            * | problem
            "*" | problem
            a,* | problem
            ANY 1(*) | problem
            FIRST 2 (a, "b c", *) | problem
            CopySync | warning
            '' | none
            ANY 1 (a, b) | none
            "a, *" | none
            """)
    void onlyAWildcardCanMatchTheStream(String setting, String expected) {
        assertThat(SynchronousStandbys.check(setting)
                        .map(finding -> finding.blocking() ? "problem" : "warning")
                        .orElse("none"))
                .isEqualTo(expected);
    }
}

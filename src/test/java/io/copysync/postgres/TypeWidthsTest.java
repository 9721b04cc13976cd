package io.copysync.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TypeWidthsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            bigint | integer
            numeric(10,0) | integer
            numeric | numeric(30,10)
            numeric(12,3) | numeric(10,2)
            text | uuid
            character varying(9) | character varying(8)
            bigint[] | smallint[]
            timestamp without time zone | timestamp(3) without time zone
            bit varying(8) | bit(8)
            """)
    void theWiderTypeHoldsTheNarrowerAndNotTheOtherWayRound(String wide, String narrow) {
        assertThat(TypeWidths.holds(wide, narrow)).isTrue();
        assertThat(TypeWidths.holds(narrow, wide)).isFalse();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            double precision | bigint
            numeric(10,3) | numeric(10,2)
            timestamp without time zone | timestamp with time zone
            bit(8) | bit(4)
            integer[] | integer
            """)
    void neitherOfTheseHoldsTheOther(String one, String other) {
        assertThat(TypeWidths.holds(one, other)).isFalse();
        assertThat(TypeWidths.holds(other, one)).isFalse();
    }
}

package io.copysync.source.postgres.slot;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.replication.LogSequenceNumber;

class LsnTest {
    @ParameterizedTest
    @ValueSource(strings = {"0/0", "0/16B3748", "1/0", "A0/80000000", "12345678/9ABCDEF0", "FFFFFFFF/FFFFFFFF"})
    void textAndNumberAgreeWithTheDrivers(String text) {
        long number = LogSequenceNumber.valueOf(text).asLong();

        assertThat(Lsn.parse(text)).isEqualTo(number);
        assertThat(Lsn.format(number)).isEqualTo(text);
    }
}

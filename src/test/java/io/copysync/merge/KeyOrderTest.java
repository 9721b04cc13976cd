package io.copysync.merge;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class KeyOrderTest {
    @Test
    void numbersAndTextsWithALongCommonStartComeInTheirOrder() {
        List<Long> numbers = LongStream.range(16_770_000, 16_780_000).boxed().toList();
        List<Long> shuffled = new ArrayList<>(numbers);
        Collections.shuffle(shuffled, new Random(1));

        assertThat(KeyOrder.sort(shuffled, number -> number)).isEqualTo(numbers);
        assertThat(KeyOrder.sort(shuffled, number -> "customer-" + number)).isEqualTo(numbers);
    }

    @Test
    void aLongListThatIsInOrderIsNotSortedAgain() {
        List<Long> numbers = LongStream.range(0, 10_000).boxed().toList();

        assertThat(KeyOrder.sort(numbers, number -> number)).isSameAs(numbers);
    }

    @Test
    void everyRowIsKeptAndEqualValuesKeepTheirOrder() {
        List<Map.Entry<String, Integer>> rows = List.of(Map.entry("b", 2), Map.entry("", 3), Map.entry("b", 1));

        assertThat(KeyOrder.sort(rows, Map.Entry::getKey)).containsExactly(rows.get(1), rows.get(0), rows.get(2));
        assertThat(KeyOrder.sort(Arrays.asList(-1L, null, 1L), value -> value))
                .containsExactlyInAnyOrder(-1L, null, 1L);
        assertThat(KeyOrder.sort(List.of(), value -> value)).isEmpty();
    }
}

package io.copysync.cutover;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StepLogTest {
    @Test
    void itemsThatSayTheSameOfDifferentThingsShareAnEntry() {
        List<String> items = new ArrayList<>(List.of("Keep the application away."));
        IntStream.range(0, 80)
                .forEach(i ->
                        items.add("The view shop.v" + i + " is not translated.\nCreate shop.v" + i + " yourself."));
        List<String> lines = new ArrayList<>();
        new StepLog(text -> lines.addAll(text.strip().lines().toList())).list("Left:", items);
        assertThat(lines)
                .hasSize(5)
                .startsWith("Left:", "- Keep the application away.", "- The view shop.v0 is not translated.");
        assertThat(lines.get(4)).startsWith("  Likewise: shop.v1, shop.v2, ").endsWith("and 69 more");
    }
}

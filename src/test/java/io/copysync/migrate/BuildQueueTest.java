package io.copysync.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.TableName;
import org.junit.jupiter.api.Test;

class BuildQueueTest {
    private static final TableName LARGE = new TableName("public", "large");
    private static final TableName SMALL = new TableName("public", "small");

    @Test
    void indexesWaitForTheirTablesKeyWhileOtherTablesPass() {
        BuildQueue<String> queue = new BuildQueue<>(3);
        queue.add("large key", LARGE, null, false);
        queue.add("large a", LARGE, null, true);
        queue.add("large b", LARGE, null, true);
        queue.add("large check", LARGE, null, false);
        queue.add("small key", SMALL, null, false);
        assertThat(queue.takeStartable()).containsExactly("large key", "small key");

        queue.ended("large key");
        assertThat(queue.takeStartable()).containsExactly("large a", "large b");

        queue.ended("large a");
        assertThat(queue.takeStartable()).isEmpty();
        queue.ended("large b");
        assertThat(queue.takeStartable()).containsExactly("large check");
    }

    @Test
    void partitionsAreBuiltSideBySideButNotBesideTheirTable() {
        BuildQueue<String> queue = new BuildQueue<>(4);
        queue.add("key of a", LARGE, "a", false);
        queue.add("index of a", LARGE, "a", true);
        queue.add("check", LARGE, null, false);
        queue.add("key of b", LARGE, "b", false);

        assertThat(queue.takeStartable()).containsExactly("key of a", "key of b");
        queue.ended("key of a");
        assertThat(queue.takeStartable()).containsExactly("index of a");
        queue.ended("index of a");
        queue.ended("key of b");
        assertThat(queue.takeStartable()).containsExactly("check");
    }

    @Test
    void noMoreRunThanThereAreWorkers() {
        BuildQueue<String> queue = new BuildQueue<>(2);
        queue.add("a", null, null, false);
        queue.add("b", null, null, false);
        queue.add("c", null, null, false);
        assertThat(queue.takeStartable()).containsExactly("a", "b");
        assertThat(queue.running()).isEqualTo(2);

        queue.ended("b");
        assertThat(queue.takeStartable()).containsExactly("c");
    }
}

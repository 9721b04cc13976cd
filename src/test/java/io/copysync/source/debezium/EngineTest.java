package io.copysync.source.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.source.SourceRecord;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EngineTest {
    private static final Duration WAIT = Duration.ofMillis(100);

    @Test
    void aConnectorResumesAtTheOffsetThatItIsGiven(@TempDir Path folder) throws IOException {
        Path file = Files.writeString(folder.resolve("lines"), "one\ntwo\nthree\n");
        Map<String, String> settings = Map.of(
                "name", "lines",
                "connector.class", "org.apache.kafka.connect.file.FileStreamSourceConnector",
                "topic", "lines",
                "file", file.toString());
        SourceRecord first;
        try (Engine engine = Engine.start(settings, partition -> null, List.of())) {
            first = records(engine, 3).get(0);
            engine.acknowledge(partition -> first.sourceOffset());
        }
        try (Engine engine = Engine.start(settings, partition -> first.sourceOffset(), List.of())) {
            assertThat(records(engine, 2)).extracting(SourceRecord::value).containsExactly("two", "three");
        }
    }

    @Test
    void aConnectorsFailureReachesTheCaller() {
        Map<String, String> settings =
                Map.of("name", "lines", "connector.class", "org.apache.kafka.connect.file.FileStreamSourceConnector");
        try (Engine engine = Engine.start(settings, partition -> null, List.of())) {
            assertThatThrownBy(() -> records(engine, 1))
                    .isInstanceOf(Engine.Failure.class)
                    .hasMessageContaining("topic");
        }
    }

    private static List<SourceRecord> records(Engine engine, int count) {
        List<SourceRecord> records = new ArrayList<>();
        Awaitility.await().atMost(Duration.ofMinutes(2)).pollInSameThread().until(() -> {
            records.addAll(engine.poll(WAIT));
            return records.size() >= count;
        });
        return records;
    }
}

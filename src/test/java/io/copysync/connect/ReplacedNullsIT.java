package io.copysync.connect;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.testing.Database;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.json.JsonConverter;
import org.junit.jupiter.api.Test;

class ReplacedNullsIT {
    private static final TopicPartition PARTITION = new TopicPartition("shop.public.t", 0);
    private static final String EVENT = """
            {'schema':{'type':'struct','fields':[{'field':'op','type':'string'},
              {'field':'source','type':'struct','fields':[{'field':'table','type':'string'},
                {'field':'snapshot','type':'string','optional':true,'default':'false'}]},
              {'field':'after','type':'struct','fields':[{'field':'id','type':'int32'},
                {'field':'note','type':'string','optional':true,'default':'none'}]}]},
             'payload':{'op':'c','source':{'table':'t','snapshot':'false'},'after':{'id':%d,'note':%s}}}""";

    private final InMemoryTopics topics = new InMemoryTopics();

    @Test
    void aDefaultIsTakenOnlyFromAConverterThatKeepsNulls() {
        try (Database target = Database.target()) {
            Map<String, String> config = new HashMap<>(Map.of("name", "sink", "target.url", target.url()));
            append(1, "'a'");
            drain(config, true);
            append(2, null);
            append(3, "'none'");
            assertThatThrownBy(() -> drain(config, true)).hasMessageContaining("note has its default");

            config.put("value.converter.replace.null.with.default", "false");
            drain(config, false);
            assertThat(target.rows("TABLE t ORDER BY id")).containsExactly("1|a", "2|null", "3|none");
        }
    }

    private void append(int id, String note) {
        topics.append(PARTITION, null, EVENT.formatted(id, note));
    }

    private void drain(Map<String, String> config, boolean replacing) {
        JsonConverter converter = new JsonConverter();
        converter.configure(Map.of("replace.null.with.default", replacing), false);
        try (InMemoryTopics.Worker worker = topics.new Worker(config, converter, PARTITION)) {
            worker.drain();
        }
    }
}

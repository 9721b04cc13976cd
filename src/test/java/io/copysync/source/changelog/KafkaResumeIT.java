package io.copysync.source.changelog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.CopySync;
import io.copysync.Report;
import java.io.ByteArrayInputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Output of {@code kcat -J} that is read again. The table has no key, so that every record that is applied twice shows. */
class KafkaResumeIT extends Replays {
    @Test
    void restartsWithAnyInterleavingAndRetentionApplyEachRecordOnce() {
        Random random = new Random(1);
        int[] ends = new int[3];
        for (int run = 0; run < 6; run++) {
            int[] next = new int[ends.length];
            List<Integer> open = new ArrayList<>();
            int repeats = 0;
            for (int partition = 0; partition < ends.length; partition++) {
                next[partition] = random.nextInt(ends[partition] + 1);
                repeats += ends[partition] - next[partition];
                ends[partition] += 1 + random.nextInt(3);
                open.add(partition);
            }
            StringBuilder log = new StringBuilder();
            while (!open.isEmpty()) {
                Integer partition = open.get(random.nextInt(open.size()));
                log.append(record(partition, next[partition]++));
                if (next[partition] == ends[partition]) {
                    open.remove(partition);
                }
            }

            assertThat(pipe(log.toString()).recordsSkipped()).isEqualTo(repeats);
        }
        assertThat(target.value("SELECT count(*), count(DISTINCT n) FROM shop.t"))
                .isEqualTo("%d|%1$d".formatted(ends[0] + ends[1] + ends[2]));
    }

    @Test
    void aLongPipeThatStartsAlikeIsNotReadTwice() {
        String padding = " ".repeat(9 << 20) + "\n";
        pipe(record(0, 0) + record(0, 1) + record(1, 0));
        pipe(record(0, 0) + padding + record(1, 0) + record(0, 1) + record(1, 1));

        assertThat(values()).isEqualTo("0 1 100 101");
    }

    @Test
    void recordsThatWereAppliedWithoutTheirOffsetsAreRecognizedAndThenTracked() {
        applies(insert("{'n':0}") + insert("{'n':100}"));
        pipe(record(0, 0) + record(1, 0) + record(0, 1));
        pipe(record(1, 0) + record(0, 0) + record(0, 1));

        assertThat(values()).isEqualTo("0 1 100");
    }

    @Test
    void aRecordAtAnOldOffsetThatWasNeverAppliedIsRefused() {
        applies(records(5, 7));
        applies(records(10, 12));

        String anew = record(0, 6).replace("'ts':6", "'ts':99");
        String otherCluster = record(0, 5).replace("'n':5", "'n':-5");
        for (String log : List.of(record(0, 4), record(0, 8), anew, otherCluster)) {
            assertThat(refusal(log)).contains("t-0", "but not this record", "--from-start");
        }
        applies(otherCluster, "--from-start");
        applies(otherCluster + record(0, 6));
        assertThat(values()).isEqualTo("-5 5 6 6 10 11");
    }

    @Test
    void anotherFilteredPartOfAPartitionIsRefusedAndTheSamePartIsNot() {
        String even = record(0, 0) + record(0, 2) + record(0, 4);
        pipe(even);
        assertThat(refusal(record(0, 1) + record(0, 3))).contains("t-0", "may be new", "offset 5");
        assertThat(refusal(record(0, 3) + record(0, 5))).contains("t-0", "may be new", "offset 5");
        pipe(record(0, 2) + record(0, 4) + record(0, 6));
        assertThat(values()).isEqualTo("0 2 4 6");
    }

    @Test
    void aHeldDeleteIsAppliedThoughARepeatedTombstoneFollowsIt() {
        String event =
                "{'op':'%s','before':%s,'after':%s,'source':{'connector':'postgresql','schema':'shop','table':'t','lsn':1}}";
        String keyed = "{'topic':'db.shop.t','partition':%d,'offset':%d,'key':{'n':%d},'payload':%s}\n";
        String insert = keyed.formatted(0, 0, 1, event.formatted("c", "null", "{'n':1}"));
        String tombstone = keyed.formatted(1, 0, 2, "null");
        pipe(insert + tombstone);
        pipe(keyed.formatted(0, 1, 1, event.formatted("d", "{'n':1}", "null")) + tombstone);

        assertThat(rows("shop.t")).isEmpty();
    }

    @Test
    void aNewTombstoneWaitsForItsTableBeyondARepeatedRecord() {
        String keyed = "{'topic':'t','partition':%d,'offset':%d,'key':{'n':%d},'payload':%s}\n";
        String repeated = keyed.formatted(1, 0, 2, insert("{'n':2}"));
        pipe(keyed.formatted(0, 0, 1, insert("{'n':1}")) + repeated);
        pipe(keyed.formatted(0, 1, 1, "null") + repeated + keyed.formatted(1, 1, 3, insert("{'n':3}")));

        assertThat(values()).isEqualTo("2 3");
    }

    private Report pipe(String log) {
        return CopySync.builder()
                .target(target.url())
                .build()
                .replay("pipe", new ByteArrayInputStream(json(log).getBytes(UTF_8)));
    }

    private String values() {
        return target.value("SELECT string_agg(n::text, ' ' ORDER BY n) FROM shop.t");
    }

    private static String records(long from, long to) {
        return LongStream.range(from, to).mapToObj(offset -> record(0, offset)).collect(Collectors.joining());
    }

    private static String record(int partition, long offset) {
        return "{'topic':'t','partition':%d,'offset':%d,'ts':%2$d,'payload':%s}\n"
                .formatted(
                        partition,
                        offset,
                        insert("{'n':" + (100L * partition + offset) + "}").strip());
    }
}

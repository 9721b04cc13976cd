package io.copysync.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.entry;

import io.copysync.event.Change;
import io.copysync.event.Column;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.support.Threads;
import io.copysync.target.apply.Step;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The test's thread plays both the source and the writer, except where one must block. */
@Timeout(30)
class BatchQueueTest {
    private static final Duration NEVER = Duration.ofDays(1);
    private static final long ANY_SIZE = Long.MAX_VALUE;
    private static final Table TABLE = table("t");

    @Test
    void aBatchIsCutAtTheFirstCommitThatFillsIt() throws InterruptedException {
        BatchQueue queue = queue(3, ANY_SIZE, NEVER);
        commitInserts(queue, 2, "first");
        commitInserts(queue, 2, "second");
        Batch batch = queue.next();
        assertThat(batch.changes).isEqualTo(4);
        assertThat(batch.steps).hasSize(1);
        assertThat(batch.offsets).containsExactly(entry("log", "second"));
    }

    @Test
    void aCurrentCommitWaitsOnlyWhileTheTargetIsBusy() throws Exception {
        BatchQueue queue = queue(100, ANY_SIZE, NEVER);
        queue.inBackground(1);
        queue.add(insert(TABLE));
        queue.commit(new Position("log", "first"), System.currentTimeMillis());
        FutureTask<Batch> next = new FutureTask<>(queue::next);
        Thread writer = Threads.start("writer", next);
        Awaitility.await().until(() -> writer.getState() == Thread.State.TIMED_WAITING);
        commitInserts(queue, 1, "second");
        queue.inBackground(-1);
        assertThat(next.get().offsets).containsExactly(entry("log", "second"));
    }

    @Test
    void aBatchThatIsOldEnoughHasOnlyCommittedChangesAndNotes() throws InterruptedException {
        BatchQueue queue = queue(100, ANY_SIZE, Duration.ZERO);
        queue.remember("kept", "old");
        commitInserts(queue, 1, "first");
        queue.remember("kept", "new");
        queue.remember("removed", null);
        commitInserts(queue, 1, "second");
        queue.remember("kept", "uncommitted");
        queue.add(insert(TABLE));
        Batch batch = queue.next();
        assertThat(batch.changes).isEqualTo(2);
        assertThat(batch.steps).hasSize(1);
        assertThat(batch.notes).containsOnly(entry("kept", "new"), entry("removed", null));
    }

    @Test
    void batchesWithUpdatesGrowWhileTheSourceIsBehind() throws InterruptedException {
        BatchQueue queue = queue(2, ANY_SIZE, NEVER);
        for (int i = 0; i < 8; i++) {
            queue.add(new Change.Update(TABLE, null, Row.of(1)));
            queue.commit(new Position("log", "" + i), 1);
        }
        assertThat(queue.next().changes).isEqualTo(8);
    }

    @Test
    void onlyTheLastPartOfALargeTransactionHasAnOffset() throws InterruptedException {
        BatchQueue queue = queue(100, 1, NEVER);
        queue.add(insert(TABLE));
        Batch part = queue.next();
        assertThat(part.changes).isOne();
        assertThat(part.isComplete()).isFalse();
        queue.commit(new Position("log", "end"), 0);
        assertThat(queue.next().offsets).containsExactly(entry("log", "end"));
    }

    @Test
    void onlyAnIdleWriterGetsAPieceOfATransactionThatWouldFitABatch() throws InterruptedException {
        BatchQueue queue = queue(100, ANY_SIZE, NEVER);
        for (int i = 0; i < 30_000; i++) {
            queue.add(insert(TABLE));
        }

        assertThat(queue.next().changes).isEqualTo(30_000);
        commitInserts(queue, 40_000, "end");

        assertThat(queue.next().changes).isEqualTo(40_000);
    }

    @Test
    void aBatchIsCutAtFiveHundredTablesWhoseDefinitionsDoNotSplitIt() throws InterruptedException {
        BatchQueue queue = queue(10_000, ANY_SIZE, NEVER);
        for (int i = 0; i < 500; i++) {
            Table table = table("t" + i);
            queue.add(new Step.Define(table, table.name()));
            queue.add(insert(table));
            queue.commit(new Position("log", "" + i), 0);
        }
        List<Step> steps = queue.next().steps;
        assertThat(steps).hasSize(501);
        assertThat(((Step.Piece) steps.get(500)).changes()).hasSize(500);
    }

    @Test
    void aNewShapeOfAChangedTableStaysBetweenItsChanges() throws InterruptedException {
        BatchQueue queue = queue(2, ANY_SIZE, NEVER);
        queue.add(insert(TABLE));
        queue.add(new Step.Define(TABLE, TABLE.name()));
        commitInserts(queue, 1, "end");
        assertThat(queue.next().steps).hasExactlyElementsOfTypes(Step.Piece.class, Step.Define.class, Step.Piece.class);
    }

    @Test
    void aBlockedSourceKeepsItsConnectionAliveAndLearnsOfAFailure() {
        BatchQueue queue = queue(1, ANY_SIZE, NEVER);
        RuntimeException failure = new IllegalStateException("the target is gone");
        queue.whileBlocked(() -> queue.fail(failure));
        commitInserts(queue, 1, "waits");
        assertThatThrownBy(() -> queue.add(insert(TABLE))).isSameAs(failure);
        assertThat(queue.failureWasThrown()).isTrue();
    }

    @Test
    void aCommitThatFillsABatchIsBlockedWhileAnotherWaits() {
        BatchQueue queue = queue(100, 1, NEVER);
        RuntimeException failure = new IllegalStateException("the target is gone");
        queue.whileBlocked(() -> queue.fail(failure));
        queue.add(insert(TABLE));

        assertThatThrownBy(() -> queue.commit(new Position("log", "blocks"), 0)).isSameAs(failure);
    }

    @Test
    void aLookUpRunsOnTheWritersThreadAndItsFailureGoesToTheCaller() throws Exception {
        BatchQueue queue = queue(1, ANY_SIZE, NEVER);
        FutureTask<Batch> next = new FutureTask<>(queue::next);
        Thread writer = Threads.start("writer", next);
        assertThat(queue.onWriterThread(Thread::currentThread)).isSameAs(writer);
        assertThatThrownBy(() -> queue.onWriterThread(() -> Integer.parseInt("x")))
                .isInstanceOf(NumberFormatException.class);
        commitInserts(queue, 1, "after");
        assertThat(next.get().offsets).containsExactly(entry("log", "after"));
        queue.close();
        assertThat(queue.next()).isNull();
    }

    private static BatchQueue queue(int rows, long bytes, Duration delay) {
        return new BatchQueue(
                new BatchQueue.Limits(rows, 4 * rows, bytes, delay, true, true),
                step -> false,
                batch -> {},
                () -> rows * 4);
    }

    private static void commitInserts(BatchQueue queue, int count, String offset) {
        for (int i = 0; i < count; i++) {
            queue.add(insert(TABLE));
        }
        queue.commit(new Position("log", offset), 0);
    }

    private static Change insert(Table table) {
        return new Change.Insert(table, Row.of(1));
    }

    private static Table table(String name) {
        return new Table(new TableName("public", name), List.of(Column.of("id", "integer")), List.of("id"));
    }
}

package io.copysync.property;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import io.copysync.testing.Database;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.slf4j.LoggerFactory;

/**
 * Looks for the mark of hidden values in all output, and in every row that the target has ever committed. It reads the
 * target's own log for that, so it also sees the state's rows, and a value that was soon overwritten.
 */
final class LeakWatch extends AppenderBase<ILoggingEvent> implements AutoCloseable {
    private final Logger root = (Logger) LoggerFactory.getLogger(Logger.ROOT_LOGGER_NAME);
    private final Queue<String> said = new ConcurrentLinkedQueue<>();
    private final Database target;
    private final String slot;
    private int rowsSeen;

    LeakWatch(Database target) {
        this.target = target;
        this.slot = "watch_" + target.name();
        target.execute("SELECT pg_create_logical_replication_slot('" + slot + "', 'test_decoding')");
        start();
        root.addAppender(this);
    }

    void said(String output) {
        said.add(output);
    }

    /** How many changes of the target have been looked at. */
    int rowsSeen() {
        return rowsSeen;
    }

    void assertNoLeak() {
        List<String> changes = target.rows(
                "SELECT data FROM pg_logical_slot_get_changes('" + slot + "', NULL, NULL) WHERE data ~ '^table'");
        rowsSeen += changes.size();
        assertThat(changes)
                .filteredOn(LeakWatch::isMarked)
                .as("hidden values in the target")
                .isEmpty();
        assertThat(said)
                .filteredOn(LeakWatch::isMarked)
                .as("hidden values in the output")
                .isEmpty();
        assertThat(said).filteredOn(text -> text.contains("Unexpected failure")).isEmpty();
    }

    @Override
    protected void append(ILoggingEvent event) {
        if (!event.getLoggerName().equals(Databases.SCRIPT_LOG)) {
            said(event.getFormattedMessage()
                    + (event.getThrowableProxy() == null
                            ? ""
                            : ThrowableProxyUtil.asString(event.getThrowableProxy())));
        }
    }

    @Override
    public void close() {
        root.detachAppender(this);
    }

    private static boolean isMarked(String text) {
        return text.contains(Rules.MARK);
    }
}

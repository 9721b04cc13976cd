package io.copysync.source.changelog.record;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.live.LiveSource;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** The user's rules for what stays out of a recorded log. Names are not changed until the log is replayed. */
public interface RecordingRules {
    boolean includes(TableName table, String column);

    /** A source's table without its excluded columns, and with the types of its masks. */
    Table map(Table table);

    /** A change without the values of its table's excluded columns, and with masked values. */
    Change map(Change change);

    /** A label for each masked column, which differs whenever the masked values do. */
    Map<String, String> masks(Table table);

    /**
     * What an earlier release has noted about a recorded table.
     *
     * @param lacking the columns that it left out, or that the source has dropped
     */
    record Layout(String id, TableName table, List<String> columns, Set<String> masked, List<String> lacking) {}

    /**
     * Returns the survey with the tables made pending that must wait for a rule. It refuses a rule that matches nothing,
     * and settings that lack a rule of the recording.
     *
     * @param remember takes the notes that are to be stored before any row of these tables
     */
    LiveSource.Survey screen(
            LiveSource source,
            LiveSource.Survey survey,
            LiveSource.Stored stored,
            List<Layout> layouts,
            BiConsumer<String, @Nullable String> remember);
}

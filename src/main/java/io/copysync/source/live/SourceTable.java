package io.copysync.source.live;

import io.copysync.event.ForeignKey;
import io.copysync.event.Table;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One table of a survey.
 *
 * @param id stays the same when the table is renamed, and differs for another table under the same name
 * @param fingerprint whatever the source needs in order to compare next time. It is stored with the table
 * @param renamedColumns new name by old name, since the stored fingerprint
 * @param copyAgain why rows may have changed without the log showing it, or null
 * @param binaryTypes per column the {@link BinaryValue#type} that the source can send, or null if it cannot
 * @param foreignKeys those whose child is this table, and whose actions the log shows as changes
 * @param logLacks why the log may lack some of its changes since the stored fingerprint, or null
 * @param renamedTypes new name by old name, for the types that its columns hold at any depth, since the stored fingerprint
 * @param loggedGenerated the columns that the source generates, and whose values the log has like those of any other
 */
public record SourceTable(
        String id,
        Table table,
        String fingerprint,
        Map<String, String> renamedColumns,
        @Nullable String copyAgain,
        @Nullable List<String> binaryTypes,
        List<ForeignKey> foreignKeys,
        @Nullable String logLacks,
        Map<String, String> renamedTypes,
        List<String> loggedGenerated) {
    public SourceTable(
            String id,
            Table table,
            String fingerprint,
            Map<String, String> renamedColumns,
            @Nullable String copyAgain,
            @Nullable List<String> binaryTypes,
            List<ForeignKey> foreignKeys) {
        this(id, table, fingerprint, renamedColumns, copyAgain, binaryTypes, foreignKeys, null, Map.of(), List.of());
    }
}

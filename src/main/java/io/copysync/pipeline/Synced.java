package io.copysync.pipeline;

import io.copysync.event.TableName;
import io.copysync.mapping.MappedTable;
import io.copysync.source.live.SourceTable;

/**
 * A table of the current survey, with what is stored about it.
 *
 * @param binary whether the target takes its values in the source's binary forms
 */
record Synced(SourceTable source, MappedTable mapped, Tracked tracked, boolean binary) {
    TableName name() {
        return tracked.target();
    }
}

package io.copysync.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.copysync.event.TableName;
import org.jspecify.annotations.Nullable;

/** The JSON of a {@link TableState}. The names of these components and constants are the stored format. */
record StoredTableState(
        TableName target,
        TableName source,
        String id,
        String fingerprint,
        TableState.Shape columns,
        Phase phase,
        @Nullable String position,
        String detail,
        TableState.OwnRows ownRows,
        boolean lacksKey,
        @JsonInclude(JsonInclude.Include.NON_NULL) TablePhase.@Nullable Unread unread) {
    enum Phase {
        COPYING,
        COPIED,
        STREAMING,
        PENDING,
        GONE
    }

    static StoredTableState of(TableState table) {
        return new StoredTableState(
                table.target(),
                table.source(),
                table.id(),
                table.fingerprint(),
                table.columns(),
                name(table.phase()),
                table.phase().appliesAfter().orElse(null),
                table.phase().detail(),
                table.ownRows(),
                table.lacksKey(),
                table.phase().unreadLog().orElse(null));
    }

    TableState restore() {
        TablePhase restored = switch (phase) {
            case COPYING -> new TablePhase.Copying(detail, unread);
            case COPIED -> new TablePhase.Copied(requireNonNull(position));
            case STREAMING -> new TablePhase.Streaming(requireNonNull(position));
            case PENDING -> new TablePhase.Pending(detail);
            case GONE -> new TablePhase.Gone();
        };
        return new TableState(target, source, id, fingerprint, columns, restored, ownRows, lacksKey);
    }

    private static Phase name(TablePhase phase) {
        if (phase instanceof TablePhase.Copying) {
            return Phase.COPYING;
        }
        if (phase instanceof TablePhase.Copied) {
            return Phase.COPIED;
        }
        if (phase instanceof TablePhase.Streaming) {
            return Phase.STREAMING;
        }
        return phase instanceof TablePhase.Pending ? Phase.PENDING : Phase.GONE;
    }
}

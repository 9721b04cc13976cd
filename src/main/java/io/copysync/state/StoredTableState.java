package io.copysync.state;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.copysync.event.Keeping;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/**
 * The JSON of a {@link TableState}. The names of these components and constants are the stored format.
 *
 * @param target the table's schema, and the {@link TableShare#label} as its name
 */
record StoredTableState(
        TableName target,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String origin,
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
                new TableName(table.target().table().schema(), table.target().label()),
                table.target().origin(),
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

    /** Release 0.2.0 stored an origin only as part of the label. */
    boolean mayHideOrigin() {
        return origin == null && target.name().endsWith("]") && target.name().contains("[");
    }

    /** Takes the shares whose rules are stored, which tell where the table's name ends in a released label. */
    TableState restore(Collection<TableShare> known) {
        TablePhase restored = switch (phase) {
            case COPYING -> new TablePhase.Copying(detail, unread);
            case COPIED -> new TablePhase.Copied(requireNonNull(position));
            case STREAMING -> new TablePhase.Streaming(requireNonNull(position));
            case PENDING -> new TablePhase.Pending(detail);
            case GONE -> new TablePhase.Gone();
        };
        return new TableState(share(known), source, id, fingerprint, columns, restored, ownRows, lacksKey);
    }

    private TableShare share(Collection<TableShare> known) {
        String label = target.name();
        if (origin != null) {
            return split(label.length() - origin.length() - 2);
        }
        if (!mayHideOrigin()) {
            return TableShare.whole(target);
        }
        // No rules are stored for a shard that has never been synced, or whose table someone has dropped.
        boolean shard = columns.all().isEmpty()
                ? !source.name().endsWith("]")
                : columns.all().contains(Keeping.ORIGIN);
        return known.stream()
                .filter(share -> share.toString().equals(target.toString()))
                .findFirst()
                .orElseGet(() -> shard ? split(label.indexOf('[')) : TableShare.whole(target));
    }

    private TableShare split(int bracket) {
        String label = target.name();
        return new TableShare(
                new TableName(target.schema(), label.substring(0, bracket)),
                label.substring(bracket + 1, label.length() - 1));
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

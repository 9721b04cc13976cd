package io.copysync.cleanup;

import io.copysync.event.Keeping;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.shape.ShapeRules;
import io.copysync.state.TableState;
import io.copysync.target.footprint.Footprint;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A share of a target table that a sync has written, with what it still writes there.
 *
 * @param columns those that it still feeds; empty if it has stopped feeding the share
 * @param state null for a replay, job or sink
 */
record FedShare(
        TableShare share,
        Footprint.Feed feed,
        List<String> columns,
        @Nullable TableState state) {

    /**
     * The shares in one footprint. A live sync's states tell what it feeds. A log need not show every table and column,
     * so there only an exclusion ends the feeding.
     *
     * @param states all of that sync's, which are none unless it is live
     * @param rules null if they are not known, as another sync's are not
     */
    static List<FedShare> in(Footprint footprint, Map<TableShare, TableState> states, @Nullable ShapeRules rules) {
        List<FedShare> shares = new ArrayList<>();
        for (Footprint.Feed feed : footprint.feeds()) {
            TableShare share = footprint.shareOf(feed);
            TableState state = states.get(share);
            if (state != null) {
                shares.add(new FedShare(
                        share,
                        feed,
                        state.isGone() ? List.of() : state.columns().all(),
                        state));
            } else if (states.isEmpty()) {
                shares.add(new FedShare(share, feed, rules == null ? feed.columns() : included(feed, rules), null));
            }
        }
        return shares;
    }

    boolean isFed() {
        return !columns.isEmpty();
    }

    /** Whether it has written this column, and now feeds only others. */
    boolean hasStoppedFeeding(String column) {
        return isFed() && feed.columns().contains(column) && !columns.contains(column);
    }

    /** Whether the rules leave this share's part of a leftover out. */
    boolean excludes(Leftover leftover, ShapeRules rules) {
        String column = leftover.column();
        return share.table().equals(leftover.table())
                && (!rules.wouldInclude(source())
                        || (column != null && !rules.includes(source(), rules.sourceColumn(source(), column))));
    }

    /** The name of its source table, or its own if that is not known. */
    TableName source() {
        return state == null ? Objects.requireNonNullElse(feed.source(), share.table()) : state.source();
    }

    /** Whether it may hold rows that were there before the sync. */
    boolean hasForeignRows() {
        return state != null && state.ownRows() != TableState.OwnRows.REMOVE;
    }

    private static List<String> included(Footprint.Feed feed, ShapeRules rules) {
        TableName source = feed.source();
        if (source == null) {
            return feed.columns();
        }
        if (!rules.wouldInclude(source)) {
            return List.of();
        }
        return feed.columns().stream()
                .filter(column -> feed.key().contains(column)
                        || Keeping.isAdded(column)
                        || rules.includes(source, rules.sourceColumn(source, column)))
                .toList();
    }
}

package io.copysync.target.footprint;

import static java.util.Objects.requireNonNullElse;

import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.PgType;
import io.copysync.postgres.TypeWidths;
import io.copysync.target.schema.ColumnMove;
import io.copysync.target.schema.SchemaChange;
import io.copysync.target.schema.TargetTable;
import io.copysync.upgrade.ReleasedFeeds;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one sync has written in one target table. The catalog's numbers tell the table and its columns from others that
 * take their names later. The names of all components here are the stored format.
 *
 * @param stateOid the OID of the sync's state table. If that differs, the database was restored from a dump, and the
 *     other numbers mean nothing
 * @param made whether the sync created the table
 * @param columns those that the sync has made or written
 */
public record Footprint(
        TableName table, long oid, long stateOid, boolean made, Map<String, Written> columns, List<Feed> feeds) {
    /**
     * A column that the sync has written.
     *
     * @param made whether the sync added it, alone or with the table
     * @param type its base type when the sync last fitted the table; null if that is not known
     */
    public record Written(
            int number, boolean made, @Nullable String type) {
        static Written of(TargetTable.Attribute column, boolean made) {
            return new Written(column.number(), made, column.baseType());
        }

        /**
         * Whether a column is this one, with all its values. A user's type may have been renamed, which keeps them. So does
         * narrowing it to the type that the source has, as a migration does.
         */
        boolean survivesIn(TargetTable.Attribute column, @Nullable String sourceType) {
            return number == column.number()
                    && (type == null
                            || column.type().equals(sourceType)
                            || TypeWidths.holds(column.baseType(), type)
                            || (PgType.parse(type).isQualified()
                                    && PgType.parse(column.baseType()).isQualified()));
        }
    }

    /**
     * A source table whose rows have gone to this table.
     *
     * @param source null for a replay, job or sink that has not written the table since release 0.2.0
     * @param key the target's key columns when it was last written; empty if there are none or they are not known
     * @param columns all that it has ever written
     * @param heirs for each of those that a renamed column has left behind, the column that gets its values now
     */
    public record Feed(
            @Nullable String origin,
            @Nullable TableName source,
            List<String> key,
            List<String> columns,
            Map<String, String> heirs) {
        /** The stored form need not list heirs. */
        public Feed {
            heirs = requireNonNullElse(heirs, Map.of());
        }

        Feed retaining(Map<String, Written> kept) {
            Map<String, String> left = new TreeMap<>(heirs);
            left.keySet().retainAll(kept.keySet());
            return new Feed(
                    origin,
                    source,
                    key,
                    columns.stream().filter(kept::containsKey).toList(),
                    left);
        }

        /** This feed once it is written in another shape, to which this has happened. */
        Feed writing(Table shape, TableName from, SchemaChange.Columns change) {
            Map<String, String> moved = new TreeMap<>();
            for (ColumnMove move : change.moves()) {
                if (move.holder() != null) {
                    moved.put(move.holder(), move.column());
                }
            }
            Map<String, String> next = new TreeMap<>(heirs);
            next.replaceAll((holder, heir) -> change.renames().getOrDefault(heir, heir));
            next.replaceAll((holder, heir) -> moved.getOrDefault(heir, heir));
            next.putAll(moved);
            shape.columnNames().forEach(next::remove);
            List<String> ever = Stream.concat(columns.stream(), shape.columnNames().stream())
                    .distinct()
                    .toList();
            return new Feed(origin, from, shape.key(), ever, next);
        }
    }

    /** The footprint of a table whose maker is not known. */
    static Footprint unproven(TableName table, List<ReleasedFeeds.Written> released) {
        List<Feed> feeds = released.stream()
                .map(written -> new Feed(
                        written.share().origin(), written.source(), written.key(), written.columns(), Map.of()))
                .toList();
        Map<String, Written> columns = new LinkedHashMap<>();
        feeds.forEach(feed -> feed.columns().forEach(column -> columns.put(column, new Written(0, false, null))));
        return new Footprint(table, 0, 0, false, columns, feeds);
    }

    public TableShare shareOf(Feed feed) {
        return new TableShare(table, feed.origin());
    }

    public boolean made(String column) {
        Written written = columns.get(column);
        return written != null && written.made();
    }

    /** Whether the sync has made a column, under any name. */
    boolean made(TargetTable.Attribute column) {
        return columns.values().stream().anyMatch(written -> written.made() && written.number() == column.number());
    }

    /** Whether the sync has ever fed this column. The feed of an origin that was pruned is no longer listed. */
    public boolean hasFed(String column) {
        return columns.containsKey(column)
                && (columns.containsKey(Keeping.ORIGIN)
                        || feeds.stream().anyMatch(feed -> feed.columns().contains(column)));
    }

    /** What is left of this footprint in the table as it is now. Empty if that is another table. */
    Optional<Footprint> in(TargetTable found, long currentStateOid) {
        boolean comparable = stateOid == currentStateOid;
        if (comparable && oid != found.oid()) {
            return Optional.empty();
        }
        Map<String, Written> left = new LinkedHashMap<>();
        for (TargetTable.Attribute attribute : found.attributes().values()) {
            Written written = columns.get(attribute.name());
            if (written != null && (!comparable || written.number() == attribute.number())) {
                left.put(
                        attribute.name(),
                        new Written(attribute.number(), comparable && written.made(), written.type()));
            }
        }
        return Optional.of(new Footprint(
                found.name(),
                found.oid(),
                currentStateOid,
                comparable && made,
                left,
                feeds.stream().map(feed -> feed.retaining(left)).toList()));
    }

    /** Adds the columns of a shape that the table has been fitted to, with what {@code written} says of each. */
    Footprint fed(Table shape, TableName source, SchemaChange.Columns change, Map<String, Written> written) {
        String origin = shape.keeping().origin();
        Map<String, Written> all = new LinkedHashMap<>(columns);
        all.putAll(written);
        List<Feed> fed = new ArrayList<>(feeds);
        int place = feeds.stream().map(Feed::origin).toList().indexOf(origin);
        Feed earlier = place < 0 ? new Feed(origin, source, List.of(), List.of(), Map.of()) : fed.remove(place);
        fed.add(place < 0 ? fed.size() : place, earlier.writing(shape, source, change));
        return new Footprint(table, oid, stateOid, made, all, fed);
    }

    /** This footprint once an origin's rows have been removed. */
    public Footprint withoutOrigin(@Nullable String origin) {
        return with(feeds.stream()
                .filter(feed -> !Objects.equals(feed.origin(), origin))
                .toList());
    }

    /** This footprint once a column has been emptied in an origin's rows. */
    public Footprint withoutValues(String origin, String column) {
        Map<String, Written> others = new LinkedHashMap<>(columns);
        others.remove(column);
        return editing(origin, feed -> feed.retaining(others));
    }

    /** This footprint once an origin's rows have been given another origin, which had none. */
    public Footprint renamingOrigin(String from, String to) {
        return withoutOrigin(to)
                .editing(from, feed -> new Feed(to, feed.source(), feed.key(), feed.columns(), feed.heirs()));
    }

    private Footprint editing(String origin, UnaryOperator<Feed> edit) {
        return with(feeds.stream()
                .map(feed -> origin.equals(feed.origin()) ? edit.apply(feed) : feed)
                .toList());
    }

    private Footprint with(List<Feed> newFeeds) {
        return new Footprint(table, oid, stateOid, made, columns, newFeeds);
    }
}

package io.copysync.event;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a target table keeps beside the source's current values, in columns that follow the source's. The names of these
 * components are part of the stored format of dead letters. Not part of the public API.
 *
 * @param origin the value of {@link #ORIGIN} in this source table's rows, or null if it has the target table to itself
 */
public record Keeping(
        Keep keep, boolean timestamps, @Nullable String origin) implements Serializable {
    /** A plain mirror. */
    public static final Keeping NONE = new Keeping(Keep.CURRENT, false, null);

    public static final String ORIGIN = "_origin";
    public static final String COMMITTED_AT = "_committed_at";
    public static final String SYNCED_AT = "_synced_at";

    /** Whether some rule adds a column of this name. */
    public static boolean isAdded(String column) {
        return List.of(ORIGIN, COMMITTED_AT, SYNCED_AT).contains(column)
                || Stream.of(Keep.values()).anyMatch(keep -> keep.columns().contains(column));
    }

    /** Whether rows carry the time of their commit. */
    public boolean carriesTimes() {
        return keep.keepsPast() || timestamps;
    }

    /** Whether the table is a plain mirror of one source table. */
    public boolean mirrors() {
        return !carriesTimes() && origin == null;
    }

    /** The columns that it adds, in their order. */
    public List<Column> columns() {
        List<Column> columns = new ArrayList<>();
        if (origin != null) {
            columns.add(Column.of(ORIGIN, "text").notNull());
        }
        List<String> times = new ArrayList<>(keep.columns());
        if (timestamps) {
            times.addAll(List.of(COMMITTED_AT, SYNCED_AT));
        }
        times.forEach(name -> columns.add(Column.of(name, "timestamp with time zone")));
        return columns;
    }
}

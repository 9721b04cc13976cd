package io.copysync.source.live;

import io.copysync.event.Row;
import io.copysync.event.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/** The source's rows as of one position: with every commit up to it, and none after. */
public interface Snapshot extends AutoCloseable {
    /** A share of a table's rows. As many parts as the snapshot has readers may be read at the same time. */
    interface Part {
        /**
         * Passes on each row.
         *
         * @throws Outdated if the table must be read from a later snapshot
         */
        void read(Consumer<Row> rows);
    }

    /** A table cannot be read from this snapshot, but may be from a later one. Usually it has changed since its survey. */
    sealed class Outdated extends RuntimeException {
        private static final long serialVersionUID = 1L;

        public Outdated(TableName table) {
            this(table + " changed while it was being copied");
        }

        private Outdated(String message) {
            super(message);
        }
    }

    /** Reading a table was put off, or given up, in order to keep within what may be taken from the source or the heap. */
    final class Postponed extends Outdated {
        private static final long serialVersionUID = 1L;

        /** The reason follows "since". */
        public Postponed(TableName table, String reason) {
            super("Reading " + table + " was put off, since " + reason);
        }
    }

    /** Like a {@link Query}, for several tables. */
    interface JointQuery<T> {
        T run(Connection connection, List<String> relations) throws SQLException;
    }

    /** Work that only reads, on a connection that sees the snapshot. */
    interface Query<T> {
        /** Takes the SQL that follows FROM in order to select the table's rows. */
        T run(Connection connection, String relation) throws SQLException;
    }

    /**
     * The numbers by which a table's rows can be read in ranges: its pages, or the integer that leads its key. A row that
     * no logged change touches has the same number in every snapshot with the same epoch.
     *
     * @param epoch differs from an earlier snapshot's if rows may have moved, or commits been lost, without the log
     *     showing it.
     * @param first the lowest number in use, or an estimate of it
     * @param last the highest
     * @param grain the narrowest range that is worth a transaction of its own
     */
    record Extent(String epoch, long first, long last, long grain) {}

    /** The numbers from the first up to, but not including, the second. The extremes of a long stand for no bound. */
    record Range(long from, long to) {
        /**
         * The SQL condition for this range.
         *
         * @param literal turns a number into a constant of the expression's type
         */
        public String condition(String expression, LongFunction<String> literal) {
            return "(" + (from == Long.MIN_VALUE ? "TRUE" : expression + " >= " + literal.apply(from)) + " AND "
                    + (to == Long.MAX_VALUE ? "TRUE" : expression + " < " + literal.apply(to)) + ")";
        }
    }

    /**
     * The rows that lie in any of some ranges.
     *
     * @param keys if not null, only the rows that have one of these keys. Each has the values of the table's key columns,
     *     as the source's own stream delivers them when it is not binary
     */
    record Subset(List<Range> ranges, @Nullable List<List<Object>> keys) {}

    String position();

    /** Empty if the table cannot be read in ranges, so that an interrupted copy of it starts over. */
    default Optional<Extent> extent(SourceTable table) {
        return Optional.empty();
    }

    /** Whether ranges that were read in an epoch, as of a position, differ from this snapshot's only by logged changes. */
    default boolean continues(SourceTable table, String epoch, String position) {
        return extent(table).filter(now -> now.epoch().equals(epoch)).isPresent();
    }

    /** Like {@link #split}, for some rows of a table that has an {@link #extent}. */
    default Part select(SourceTable table, List<String> columns, boolean binary, Subset subset) {
        throw new UnsupportedOperationException("This source has no extents");
    }

    /**
     * Runs PostgreSQL's SQL on a table inside the source. Empty for any other kind of server.
     *
     * @throws Outdated if the table must be read from a later snapshot
     */
    default <T> Optional<T> query(SourceTable table, Query<T> query) {
        return Optional.empty();
    }

    /** Like {@link #query(SourceTable, Query)}, for tables that are not partitioned. They share a transaction and its locks. */
    default <T> Optional<T> query(List<SourceTable> tables, JointQuery<T> query) {
        return Optional.empty();
    }

    /** Runs an action that reads these {@linkplain #smallAmong small} tables on this thread. They may share a transaction and its locks. */
    default void readTogether(List<SourceTable> tables, Runnable reading) {
        reading.run();
    }

    /**
     * Limits all further reading of a table in parts to the rows that meet a condition in PostgreSQL's SQL. Returns false
     * for any other kind of server.
     */
    default boolean restrict(SourceTable table, String condition) {
        return false;
    }

    /** The source's estimate of a table's rows, which is used for ordering copies and for progress. */
    long estimateRows(SourceTable table);

    /** The source's estimate of the space that a table's rows take, without its indexes. It is 0 if there is none. */
    default long estimateBytes(SourceTable table) {
        return 0;
    }

    /** The ids of those tables that are known, not just estimated, to be too small for a transaction of their own. */
    default Set<String> smallAmong(List<SourceTable> tables) {
        return Set.of();
    }

    /**
     * Splits a table into one part or more.
     *
     * @param columns the columns that each row is to have, in this order
     * @param binary whether rows may hold the table's {@link SourceTable#binaryTypes}
     */
    List<Part> split(SourceTable table, List<String> columns, boolean binary, int atMost);

    @Override
    void close();
}

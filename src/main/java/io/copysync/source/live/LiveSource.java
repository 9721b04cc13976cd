package io.copysync.source.live;

import io.copysync.event.Finding;
import io.copysync.event.Position;
import io.copysync.event.TableName;
import io.copysync.source.Intake;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A live database, as one run of a sync uses it. The run calls {@link #claim}, then in rounds {@link #survey},
 * {@link #snapshot} for the tables that need a copy, and {@link #stream}. Positions are the source's own text.
 */
public interface LiveSource extends AutoCloseable {
    /** The {@link Position#stream} of a live source's log. */
    String STREAM = "log";

    /**
     * What the target has stored.
     *
     * @param checkpoint where the stream goes on, or null before the first claim
     * @param tables by {@link SourceTable#id}
     * @param notes what the stream passed to {@link Intake#remember}
     *
     */
    record Stored(@Nullable String checkpoint, Map<String, Known> tables, Map<String, String> notes) {
        public static final Stored NOTHING = new Stored(null, Map.of(), Map.of());
    }

    /**
     * A table of the last survey.
     *
     * @param position only later commits apply to it; null if none does
     * @param needsCopy true if it has no position, and also while it has a {@link Drain}
     */
    record Known(
            TableName name, String fingerprint, @Nullable String position, boolean needsCopy) {
        public Known(TableName name, String fingerprint, @Nullable String position) {
            this(name, fingerprint, position, position == null);
        }
    }

    /** The included tables that can be synced. For each other included table, {@code pending} has the cause and the fix. */
    record Survey(List<SourceTable> tables, Map<TableName, String> pending) {
        /** This survey with each table made pending for which the function gives a cause and a fix. */
        public Survey holdingBack(Function<SourceTable, Optional<String>> obstacle) {
            List<SourceTable> admitted = new ArrayList<>();
            Map<TableName, String> waiting = new LinkedHashMap<>(pending);
            for (SourceTable table : tables) {
                obstacle.apply(table)
                        .ifPresentOrElse(why -> waiting.put(table.table().name(), why), () -> admitted.add(table));
            }
            return new Survey(admitted, waiting);
        }
    }

    /**
     * The bytes of log after a checkpoint, and those that the source keeps for this sync. Either is empty if unknown.
     *
     * @param warning says that the source will soon discard log that the sync needs, if that is so
     */
    record Backlog(
            OptionalLong lagBytes,
            OptionalLong retainedBytes,
            @Nullable String warning) {
        public Backlog(OptionalLong lagBytes, OptionalLong retainedBytes) {
            this(lagBytes, retainedBytes, null);
        }
    }

    /** Tells this server and database from every other, also behind the same URL. */
    String identity();

    /**
     * Whether this server may hold the log that continues from a checkpoint although its identity is not the stored one, as
     * a promoted replica does. {@link #claim} then decides.
     */
    default boolean mayContinue(String identity, @Nullable String checkpoint) {
        return false;
    }

    /**
     * Checks settings and privileges, and changes nothing.
     *
     * @param claimed whether the target records that this sync owns the slot and publication of its name
     */
    List<Finding> check(boolean claimed);

    /** The included tables as they are now. Changes nothing. */
    Survey describe();

    /** All its tables, included or not, with what has become of each up to the last {@link #survey}. Changes nothing. */
    default List<Outline> outlines() {
        return List.of();
    }

    /**
     * Lists the included objects that hold data which no log carries, such as unlogged tables. Each finding is a warning
     * that names one object, or one kind of them. Changes nothing.
     */
    default List<Finding> leftBehind() {
        return List.of();
    }

    /**
     * Makes the source keep its log, and returns the position to stream from: the checkpoint, if there is one.
     *
     * @throws LogGap if changes after the checkpoint are gone
     */
    String claim(Stored stored);

    /**
     * Starts whatever protects the source's application from what {@link #claim} has set up. That goes on after
     * {@link #close}, until the caller closes the result.
     */
    default AutoCloseable takeGuard() {
        return () -> {};
    }

    /** Compares the included tables with what is stored, and makes the log carry them. */
    Survey survey(Stored stored);

    /**
     * Describes a table as it was stored before the last {@link #survey}, whatever has become of it, so that a {@link Drain} can
     * take its last changes. The fingerprint is to be stored before the stream moves on, also for a table that is pending.
     */
    default Optional<SourceTable> asStored(String id) {
        return Optional.empty();
    }

    /** Whether the log has the changes that foreign keys make. Otherwise the stream may pass them on as cascades. */
    default boolean logsCascades() {
        return true;
    }

    /** Whether the catalog is still as the last {@link #survey} saw it. A source whose log shows all DDL need not look. */
    default boolean isAsSurveyed() {
        return true;
    }

    /**
     * A consistent view at a position no earlier than the checkpoint. It may be used beside a stream.
     *
     * @param wanted the tables that will be read, the most urgent first, in groups that need the same snapshot. A source
     *     that must lock tables may put off any group but the first, which reading it then tells by {@link Snapshot.Postponed}
     */
    Snapshot snapshot(int readers, List<List<SourceTable>> wanted);

    /** A snapshot for reading these tables one by one. */
    default Snapshot snapshot(List<SourceTable> wanted) {
        return snapshot(1, wanted.stream().map(List::of).toList());
    }

    /** A position at or after every commit so far, which a stream will reach without any further write. */
    String head();

    /** Orders two positions. */
    int compare(String position, String other);

    /** Streams until the plan's goal, until the intake is stopping, or until a new survey is needed. */
    Ending stream(StreamPlan plan, Intake intake);

    /**
     * Whether a stream's note vouches for the log that was read, so that {@link #claim} notices if the source loses it.
     * Such a note may be stored ahead of the checkpoint.
     */
    default boolean isWitness(String noteKey) {
        return false;
    }

    /** Lets the source forget its log up to a position that is durably stored. Called from any thread. */
    void acknowledge(String position);

    Backlog backlog(String checkpoint);

    /** Removes what {@link #claim} and {@link #survey} made, and names each thing removed. */
    List<String> drop();

    /** Passes on the last acknowledgement, and disconnects. */
    @Override
    void close();
}

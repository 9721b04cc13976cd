package io.copysync.source.mysql.catalog;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.copysync.event.TableName;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.sql.Effect;
import io.copysync.support.StoredFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A table's schema history, as far back as its rows are still to be read. The target stores it with the table.
 *
 * @param since the rows that were logged up to here do not tell for certain what the table holds. The eras that end by
 *     then serve only to keep its past
 * @param asOf all DDL up to here is accounted for
 * @param eras the shapes that it had before {@code table}, oldest first
 * @param retired columns that it has had, which the target keeps
 * @param outsiders its ancestors by foreign keys that act, as far as they are not synced themselves
 * @param createdAt see {@link MySqlCatalog#createdAt}; null if it is not known, as in what older versions stored
 * @param term the {@link BinlogCheckpoint#term} of its positions; null before the first failover
 * @param departed whether it was stored for a table that had left the sync, so that no DDL after its eras is accounted for
 * @param whereabouts null unless statements have touched a departed table
 */
public record MySqlFingerprint(
        TableDefinition table,
        BinlogPosition since,
        BinlogPosition asOf,
        List<Era> eras,
        Set<String> retired,
        List<TableDefinition> outsiders,
        @Nullable String createdAt,
        @Nullable String term,
        @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean departed,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Whereabouts whereabouts) {

    private static final StoredFormat<MySqlFingerprint> FORMAT = StoredFormat.of(MySqlFingerprint.class, 1);

    /**
     * How a table's rows were logged up to a position.
     *
     * @param becomes for each of {@code columns} its name today, or empty if it has been dropped
     * @param fills the text of the value, where it is not NULL, of each column that was added later
     * @param key under today's names, if it was not today's key
     * @param otherActions whether its foreign keys may have acted in another way than today's
     */
    public record Era(
            BinlogPosition until,
            TableName name,
            List<ColumnDefinition> columns,
            List<String> becomes,
            Map<String, String> fills,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            List<String> key,

            @JsonInclude(JsonInclude.Include.NON_DEFAULT) boolean otherActions) {
        public Era(
                BinlogPosition until,
                TableName name,
                List<ColumnDefinition> columns,
                List<String> becomes,
                Map<String, String> fills) {
            this(until, name, columns, becomes, fills, null, false);
        }

        /** A time whose rows cannot be read. It has no columns. */
        static Era unknown(BinlogPosition until, TableName name) {
            return new Era(until, name, List.of(), List.of(), Map.of(), null, true);
        }

        /** This era after further statements, which have given each column its name and added columns with these values. */
        Era followedBy(UnaryOperator<String> today, Map<String, String> laterFills) {
            Map<String, String> filled = new TreeMap<>(laterFills);
            fills.forEach((column, text) -> filled.put(today.apply(column), text));
            return new Era(
                    until,
                    name,
                    columns,
                    becomes.stream().map(today).toList(),
                    filled,
                    key == null ? null : key.stream().map(today).toList(),
                    otherActions);
        }
    }

    /** Creates the fingerprint of a table that has no history before the given position. */
    public static MySqlFingerprint startingAt(
            BinlogPosition at, TableDefinition table, List<TableDefinition> outsiders, @Nullable String createdAt) {
        return new MySqlFingerprint(table, at, at, List.of(), Set.of(), outsiders, createdAt, null, false, null);
    }

    /** This fingerprint, with the history that an earlier one leads to. */
    MySqlFingerprint withHistory(BinlogPosition since, BinlogPosition asOf, List<Era> eras, Set<String> retired) {
        return new MySqlFingerprint(table, since, asOf, eras, retired, outsiders, createdAt, term, false, null);
    }

    /** This fingerprint for a table that has left the sync by a position, with the eras that it had until then. */
    MySqlFingerprint departedAt(BinlogPosition at, List<Era> last) {
        return new MySqlFingerprint(table, at, at, last, retired, outsiders, createdAt, term, true, null);
    }

    MySqlFingerprint lastSeen(Whereabouts now) {
        return new MySqlFingerprint(table, since, asOf, eras, retired, outsiders, createdAt, term, departed, now);
    }

    /** Where the statements begin that a {@link Lineage} has yet to follow. */
    BinlogPosition tracedTo() {
        return whereabouts == null ? asOf : whereabouts.asOf();
    }

    MySqlFingerprint inTerm(String name) {
        return new MySqlFingerprint(
                table,
                since,
                asOf,
                eras,
                retired,
                outsiders,
                createdAt,
                name.isEmpty() ? null : name,
                departed,
                whereabouts);
    }

    boolean isOfTerm(String name) {
        return Objects.toString(term, "").equals(name);
    }

    /** This fingerprint on another server, where the table has its present definition from a position on. */
    MySqlFingerprint movedTo(String newTerm, BinlogPosition from) {
        return startingAt(from, table, outsiders, null)
                .withHistory(from, from, List.of(), retired)
                .inTerm(newTerm);
    }

    /** Whether the table was created or rebuilt again after this fingerprint was taken. */
    boolean predates(@Nullable String createdAtNow) {
        return createdAt != null && createdAtNow != null && !createdAt.equals(createdAtNow);
    }

    public static MySqlFingerprint parse(String text) {
        return FORMAT.read(text, "The target's state for this sync is not that of a MySQL source, or it");
    }

    /**
     * Whether a statement changes the table or one of its outsiders after {@link #asOf}, so that a new survey is
     * needed.
     */
    public boolean isOutdatedBy(Effect effect, BinlogPosition end) {
        return end.isAfter(asOf)
                && Stream.concat(Stream.of(table), outsiders.stream())
                        .anyMatch(each -> Lineage.touches(effect, each.name()));
    }

    /** The current definition in the form of an era. */
    public Era current() {
        return new Era(asOf, table.name(), table.columns(), table.columnNames(), Map.of());
    }

    String text() {
        return FORMAT.write(this);
    }
}

package io.copysync.source.postgres.catalog;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonProperty;
import io.copysync.support.StoredFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What is stored of a table's catalog entry, so that a later survey can tell what has changed. The components' names are
 * the stored JSON.
 *
 * @param columns by column number
 * @param partitions the stamp of each, by OID
 * @param stamps see {@link Stamp}
 * @param shape what the log's rows have now
 * @param baseline what they had at a position that the stream has passed. The log may still hold rows of that shape, or
 *     of any between the two
 * @param changedAt commits from this position on have the present shape
 * @param former by number, the columns that the baseline had under another name or type, or that are gone; null if none
 * @param types the name of each of the user's types that the columns hold at any depth, by OID; null if there is none,
 *     and in what release 0.2.0 stored
 */
public record Fingerprint(
        long fileNode,
        Map<Integer, Attribute> columns,
        List<Integer> key,
        String keyStamp,
        Map<Long, String> partitions,
        String membership,
        @JsonProperty("typeStamps") List<String> stamps,
        @JsonProperty("numbers") Shape shape,
        Shape baseline,
        long changedAt,
        @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Map<Integer, Attribute> former,

        @JsonInclude(JsonInclude.Include.NON_EMPTY) @Nullable
        Map<Long, String> types) {

    private static final StoredFormat<Fingerprint> FORMAT = StoredFormat.unnumbered(Fingerprint.class);

    /** The collation is null for the default one, and in what release 0.2.0 stored. */
    record Attribute(
            String name,
            String type,
            long typeOid,
            String stamp,

            @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable
            String collation) {
        boolean isLike(@Nullable Attribute other) {
            return other != null && name.equals(other.name) && type.equals(other.type);
        }
    }

    /**
     * What a row in the log can hold.
     *
     * @param carried the numbers of the columns that the log carries
     * @param last the highest column number that the table ever had
     * @param required the numbers of the NOT NULL columns
     * @param labels the OIDs of the enum labels that were added to their types later, or were altered
     */
    public record Shape(List<Integer> carried, int last, List<Integer> required, List<Long> labels) {
        /** The first release stored neither of the last two lists. */
        @JsonCreator
        static Shape stored(
                @JsonProperty("carried") List<Integer> carried,
                @JsonProperty("last") int last,
                @JsonProperty("required") @Nullable List<Integer> required,
                @JsonProperty("labels") @Nullable List<Long> labels) {
            return new Shape(
                    carried, last, required == null ? List.of() : required, labels == null ? List.of() : labels);
        }
    }

    /** For a table whose earlier rows do not matter, since it is about to be copied. */
    public static Fingerprint of(CatalogTable table) {
        Map<Integer, Attribute> columns = new TreeMap<>();
        for (CatalogTable.Attribute each : table.attributes()) {
            columns.put(
                    each.number(),
                    new Attribute(
                            each.column().name(),
                            each.column().type(),
                            each.type().oid(),
                            each.stamp(),
                            each.column().collation()));
        }
        Map<Long, String> partitions = new TreeMap<>();
        table.partitions().forEach(partition -> partitions.put(partition.oid(), partition.stamp()));
        Shape shape = new Shape(
                numbers(table, CatalogTable.Attribute::carried),
                table.columns().lastNumber(),
                numbers(table, each -> !each.column().nullable()),
                table.attributes().stream()
                        .flatMap(each -> each.type().labels().stream())
                        .filter(label -> !label.original())
                        .map(CatalogTable.Label::oid)
                        .distinct()
                        .toList());
        return new Fingerprint(
                table.fileNode(),
                columns,
                numbers(
                        table,
                        each -> table.key().columns().contains(each.column().name())),
                table.key().stamp(),
                partitions,
                table.membership(),
                table.stamps(),
                shape,
                shape,
                0,
                null,
                table.columns().typeNames());
    }

    public static Fingerprint parse(String text) {
        return FORMAT.read(text, "The target's state for this sync is not that of a PostgreSQL source, or it");
    }

    String print() {
        return FORMAT.write(this);
    }

    /**
     * The shape that the log's rows had at a position. The first release did not store the labels in a shape, so they are
     * taken from the stamps.
     */
    Shape shapeAt(long position, Fingerprint now) {
        if (position < changedAt) {
            return baseline;
        }
        List<Long> labels = new ArrayList<>(now.shape.labels);
        labels.removeIf(label -> stamps.stream().noneMatch(stamp -> stamp.startsWith(label + "=")));
        return new Shape(shape.carried, shape.last, shape.required, labels);
    }

    /** The columns that the log's rows had at a position, and those that were added up to this fingerprint. */
    Map<Integer, Attribute> columnsAt(long position) {
        Map<Integer, Attribute> then = new TreeMap<>(columns);
        if (former != null && position < changedAt) {
            then.putAll(former);
        }
        return then;
    }

    Fingerprint since(Shape newBaseline, Map<Integer, Attribute> baselineColumns, long newChangedAt) {
        Map<Integer, Attribute> differing = new TreeMap<>(baselineColumns);
        differing.entrySet().removeIf(column -> column.getValue().isLike(columns.get(column.getKey())));
        return new Fingerprint(
                fileNode,
                columns,
                key,
                keyStamp,
                partitions,
                membership,
                stamps,
                shape,
                newBaseline,
                newChangedAt,
                differing.isEmpty() ? null : differing,
                types);
    }

    private static List<Integer> numbers(CatalogTable table, Predicate<CatalogTable.Attribute> condition) {
        return table.attributes().stream()
                .filter(condition)
                .map(CatalogTable.Attribute::number)
                .toList();
    }
}

package io.copysync.source.postgres.catalog;

import io.copysync.event.Column;
import io.copysync.postgres.TypeWidths;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Decides whether a table's rows may have changed without the log showing it. Every part of the stored fingerprint must be
 * equal to the present one, or differ in a way that is known to leave rows alone. Those ways are:
 *
 * <ul>
 *   <li>a new file while no column was altered, as after TRUNCATE, VACUUM FULL or CLUSTER;
 *   <li>a column renamed, widened or otherwise altered in place, while the file stays and another column is untouched;
 *   <li>columns added with a constant default or none, or else columns dropped, but not both;
 *   <li>a partition created empty;
 *   <li>a new {@link Stamp}, such as that of a new enum label.
 * </ul>
 *
 * @param baseline the shape of the oldest rows that the stream has yet to read
 * @param fileNode the last file that the table was seen to have with its stored columns
 */
record UnloggedChanges(
        CatalogTable table, Fingerprint old, Fingerprint now, Fingerprint.Shape baseline, long fileNode) {
    /** Why the table must be copied again, if it must. */
    Optional<String> reason() {
        return when(columnsAltered() && fileNode != now.fileNode(), "it was rewritten when a column was altered")
                .or(() -> table.attributes().stream()
                        .flatMap(attribute -> inColumn(attribute).stream())
                        .findFirst())
                .or(() -> when(addedAndDropped(), "columns were both added and dropped"))
                .or(() -> when(mayHaveBeenAttached(), "all its columns were altered, as by ATTACH PARTITION"))
                .or(() ->
                        when(!partitionsKept(), "a partition was attached, detached, dropped, truncated or rewritten"))
                .or(() -> when(
                        !old.key().equals(now.key()) || !old.keyStamp().equals(now.keyStamp()), "its key has changed"))
                .or(() -> when(!old.membership().equals(now.membership()), "its publication has changed"))
                .or(this::lostStamp);
    }

    boolean mayHaveBeenUnpublished() {
        return !old.membership().equals(now.membership())
                || old.stamps().stream()
                        .anyMatch(stamp -> stamp.startsWith(Stamp.SCHEMA.of(""))
                                && !now.stamps().contains(stamp));
    }

    boolean columnsAltered() {
        return !old.columns().equals(now.columns())
                || !old.shape().carried().equals(now.shape().carried())
                || old.shape().last() != now.shape().last();
    }

    private Optional<String> inColumn(CatalogTable.Attribute attribute) {
        Fingerprint.Attribute before = old.columns().get(attribute.number());
        Column column = attribute.column();
        boolean inBaseline = attribute.number() <= baseline.last();
        // A column that was not altered has the same type, even if that has another name.
        boolean unknown = before == null
                ? attribute.filledInPartitions()
                : !before.stamp().equals(attribute.stamp()) && !TypeWidths.holds(column.type(), before.type());
        if (unknown) {
            return Optional.of("the values of " + column.name() + " are not known");
        }
        if (inBaseline && attribute.carried() != baseline.carried().contains(attribute.number())) {
            return Optional.of(column.name() + " is generated in another way");
        }
        // A rewrite stores the default in the rows, and the catalog forgets it.
        return when(
                before != null
                        && !inBaseline
                        && (attribute.filledInPartitions() || !before.stamp().equals(attribute.stamp())),
                "the first values of " + column.name() + " are no longer known");
    }

    /** The log does not number columns. Their count tells which they are only while it moves in one direction. */
    private boolean addedAndDropped() {
        int last = now.shape().last();
        return last > baseline.last()
                && Stream.concat(
                                baseline.carried().stream(),
                                IntStream.rangeClosed(baseline.last() + 1, last).boxed())
                        .anyMatch(number -> !now.columns().containsKey(number));
    }

    /** While a table is a partition, the log has its rows under its root. Attaching it updates all its columns' rows. */
    private boolean mayHaveBeenAttached() {
        return old.columns().entrySet().stream().noneMatch(this::isUntouched)
                && !old.columns().isEmpty();
    }

    private boolean isUntouched(Map.Entry<Integer, Fingerprint.Attribute> stored) {
        Fingerprint.Attribute present = now.columns().get(stored.getKey());
        return present != null && present.stamp().equals(stored.getValue().stamp());
    }

    private boolean partitionsKept() {
        List<CatalogTable.Partition> partitions = table.partitions();
        return now.partitions().entrySet().containsAll(old.partitions().entrySet())
                && partitions.stream()
                        .allMatch(each -> each.allLogged() || old.partitions().containsKey(each.oid()));
    }

    private Optional<String> lostStamp() {
        Set<String> present = Set.copyOf(now.stamps());
        return old.stamps().stream()
                .filter(stamp -> !present.contains(stamp))
                .findFirst()
                .map(Stamp::explainLoss);
    }

    private static Optional<String> when(boolean condition, String reason) {
        return condition ? Optional.of(reason) : Optional.empty();
    }
}

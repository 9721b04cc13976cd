package io.copysync.source.postgres.catalog;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A source table as one read of the catalog saw it.
 *
 * @param stamps see {@link Stamp}
 * @param membership changes when it enters the publication, or when that is altered; empty while it is not published
 * @param obstacle why it cannot be synced, with the fix
 */
public record CatalogTable(
        long oid,
        TableName name,
        Columns columns,
        Key key,
        Storage storage,
        List<String> stamps,
        String membership,
        @Nullable String obstacle) {

    /**
     * A table's columns.
     *
     * @param lastNumber the highest column number that the table ever had
     * @param needs the user's types and functions that they need, each after those that it depends on
     * @param typeNames the name of each type among those, by its OID
     */
    public record Columns(
            List<Attribute> attributes, int lastNumber, List<UserType> needs, Map<Long, String> typeNames) {}

    /**
     * A column.
     *
     * @param stamp changes with every ALTER of this column
     * @param filledInPartitions whether older rows of a partition get its value from a default
     */
    public record Attribute(
            int number, Column column, ValueType type, Computed computed, String stamp, boolean filledInPartitions) {
        /** Whether the log has its values. */
        public boolean carried() {
            return computed == Computed.NO || computed == Computed.STORED_AND_LOGGED;
        }
    }

    /** Whether a column is generated, and how. */
    public enum Computed {
        NO,
        STORED,
        STORED_AND_LOGGED,
        VIRTUAL
    }

    /**
     * What the log's values of a column look like.
     *
     * @param binary the {@link io.copysync.event.BinaryValue#type}, or empty if the binary form is not portable
     * @param labels those of every enum in the type, at any depth
     * @param reshaped whether a composite in the type, at any depth, may have had other attributes
     */
    public record ValueType(long oid, String binary, List<Label> labels, boolean reshaped) {}

    /**
     * An enum label.
     *
     * @param original whether it was created with its type and never altered, so that it never had another name
     */
    public record Label(long oid, String text, boolean original) {}

    /**
     * What identifies a table's rows.
     *
     * @param columns empty if only whole rows do
     * @param full whether the table, or any partition of it, has REPLICA IDENTITY FULL
     * @param stamp changes when the primary key of a table under FULL identity is made anew
     */
    public record Key(List<String> columns, boolean full, String stamp) {}

    /** Where a table's rows are. */
    public record Storage(boolean partitioned, long fileNode, List<Partition> partitions) {}

    /**
     * A partition at any depth.
     *
     * @param stamp changes when it is attached, truncated or rewritten
     * @param allLogged whether it was created as a partition and still has its first file, so that the log has all its rows
     * @param createdBy the transaction that created it; 0 if that was very long ago
     */
    public record Partition(long oid, String stamp, boolean allLogged, long createdBy) {
        /**
         * Whether this transaction may have created the partition. A TRUNCATE in that transaction leaves no trace in the
         * log or in the catalog. A subtransaction's id is higher than its parent's, and ids wrap around at 32 bits.
         */
        public boolean mayBeCreatedBy(int transaction) {
            return createdBy != 0 && (int) createdBy - transaction >= 0;
        }
    }

    public String id() {
        return Long.toString(oid);
    }

    public List<Attribute> attributes() {
        return columns.attributes();
    }

    public boolean partitioned() {
        return storage.partitioned();
    }

    public long fileNode() {
        return storage.fileNode();
    }

    public List<Partition> partitions() {
        return storage.partitions();
    }

    /** Whether the two differ at most by a new file, as after a TRUNCATE or VACUUM FULL. The log shows what those do. */
    public boolean isLike(CatalogTable other) {
        Storage sameFile = new Storage(partitioned(), other.fileNode(), partitions());
        return other.equals(new CatalogTable(oid, name, columns, key, sameFile, stamps, membership, obstacle));
    }

    Table toTable() {
        return new Table(name, attributes().stream().map(Attribute::column).toList(), key.columns(), columns.needs());
    }
}

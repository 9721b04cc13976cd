package io.copysync.target.schema;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What must happen to one target table so that it takes rows of a new shape. Its columns have the target's new names. The
 * columns to add or widen are not listed: {@link Evolution} finds them in the table as it is when its DDL runs.
 *
 * @param source the table's name in the source, which per-table settings use
 * @param altersTypes whether the source's changes to its types are repeated, which may discard values until the copy
 * @param copyBecause why the rows that the table has are no longer the source's
 * @param refusal why a person must act first, with the fix
 */
public record SchemaChange(
        Table table,
        TableName source,
        Columns columns,
        PrimaryKey key,
        boolean altersTypes,
        @Nullable String copyBecause,
        @Nullable String refusal) {
    /**
     * What the source has done to the table's columns.
     *
     * @param renames the new name by the old, in the order in which they are made
     * @param loosened those that must take NULL from now on
     * @param dropped those that the source has dropped since the last change
     * @param recomputed those that the source may compute in another way than the target
     * @param moves those whose values go to another of the target's columns from now on
     * @param older what the kept rows get in those that only the target lacked
     */
    public record Columns(
            Map<String, String> renames,
            List<String> loosened,
            List<String> dropped,
            List<String> recomputed,
            List<ColumnMove> moves,
            OlderValues older) {
        public static final Columns UNCHANGED = inPlace(List.of(), List.of());

        /** For a change that cannot tell where a column's earlier values are. */
        static Columns inPlace(List<String> loosened, List<String> recomputed) {
            return new Columns(Map.of(), loosened, List.of(), recomputed, List.of(), OlderValues.NONE);
        }
    }

    /**
     * What becomes of the table's primary key.
     *
     * @param dropped the name of one that stood for the old key
     * @param lacking whether it is left to be built after the copy
     */
    public record PrimaryKey(@Nullable String dropped, boolean lacking) {
        static final PrimaryKey UNCHANGED = new PrimaryKey(null, false);
    }

    /** The statement that drops the old primary key, if it must go. */
    public List<String> keyDrop() {
        return key.dropped == null
                ? List.of()
                : List.of("ALTER TABLE " + Sql.quote(table.name()) + " DROP CONSTRAINT " + Sql.quote(key.dropped));
    }

    /** Whether {@link #refuseIfBlocked} has anything to check. */
    public boolean mayBeBlocked() {
        return refusal != null || !columns.recomputed.isEmpty();
    }

    /**
     * Stops if a person must act first.
     *
     * @param renamed the table after the renames, which also change how the server prints its expressions
     */
    public void refuseIfBlocked(TargetTable renamed) {
        for (Column column : table.columns()) {
            TargetTable.Attribute attribute = renamed.attributes().get(column.name());
            if (columns.recomputed.contains(column.name())
                    && attribute != null
                    && attribute.generated()
                    && !Objects.equals(attribute.generation(), column.generation())) {
                String problem = column.generation() == null
                        ? "%s.%s is generated in the target, but not in the source. Leave it out with table.*.exclude-columns, or free its name."
                        : "The source computes %s.%s in another way now.";
                throw ColumnConflict.refusal(
                        problem.formatted(table.name(), column.name())
                                + "\nRun on the target, and copysync adds it again:  ",
                        table,
                        renamed,
                        attribute,
                        List.of(KeptValues.freeName(table, renamed, attribute)));
            }
        }
        if (refusal != null) {
            throw new NeedsAttentionException(refusal);
        }
    }
}

package io.copysync.pipeline.overlap;

import io.copysync.event.Table;
import io.copysync.target.schema.WriteConstraints;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * When changes to one table are independent of each other.
 *
 * @param uniques one for each unique index or exclusion constraint in which rows of different keys can collide
 * @param writesInCommitOrder whether its rows record when they were written, which must not precede an earlier commit
 */
record Independence(Scope scope, RowHash key, List<RowHash> uniques, boolean writesInCommitOrder) {
    /** Which batches may overlap with others, if they write the table. */
    enum Scope {
        NONE,
        INSERTS,
        ALL
    }

    /**
     * Judges a table by what the target has on it.
     *
     * @param constraints null if they are not known
     * @param locksTables whether an update or a delete locks the whole table
     */
    static Independence of(Table table, @Nullable WriteConstraints constraints, boolean locksTables) {
        List<RowHash> uniques = new ArrayList<>();
        for (List<String> columns : constraints == null ? List.<List<String>>of() : constraints.uniqueKeys()) {
            if (table.key().isEmpty() || !columns.containsAll(table.key())) {
                uniques.add(new RowHash(table, columns, uniques.size()));
            }
        }
        // A trigger may do anything, and a delete without a key may build an index.
        Scope scope = constraints == null || constraints.fires()
                ? Scope.NONE
                : locksTables || table.key().isEmpty() ? Scope.INSERTS : Scope.ALL;
        return new Independence(
                scope,
                new RowHash(table, table.key(), 0),
                uniques,
                table.keeping().timestamps());
    }

    boolean allows(boolean onlyInserts) {
        return scope == Scope.ALL || (scope == Scope.INSERTS && onlyInserts);
    }
}

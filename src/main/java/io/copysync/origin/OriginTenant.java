package io.copysync.origin;

import io.copysync.event.Column;
import io.copysync.event.ForeignKey;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.postgres.Sql;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;

/** A source table whose rows have this origin, in a target table that others may share. */
record OriginTenant(String origin) implements Tenancy {
    @Override
    public boolean ownsTable() {
        return false;
    }

    @Override
    public String rows() {
        return "t." + Keeping.ORIGIN + " OPERATOR(pg_catalog.=) " + Sql.literal(origin);
    }

    @Override
    public boolean canTellRowsIn(Collection<String> columns) {
        return columns.contains(Keeping.ORIGIN);
    }

    /** A new column's default must not reach the rows of other origins. */
    @Override
    public Table forDdl(Table table) {
        return table.withoutFills(Set.copyOf(table.columnNames()));
    }

    @Override
    public List<Column> filledByUpdate(Table table, Collection<String> earlierColumns) {
        return table.columns().stream()
                .filter(column -> column.fill() != null && !earlierColumns.contains(column.name()))
                .toList();
    }

    /** A key that matches the origins of parent and child links the rows of one origin by its other columns. */
    @Override
    public ForeignKey amongOwnRows(ForeignKey key) {
        int place = key.childColumns().indexOf(Keeping.ORIGIN);
        if (place < 0 || place != key.parentColumns().indexOf(Keeping.ORIGIN)) {
            return key;
        }
        List<String> child = new ArrayList<>(key.childColumns());
        List<String> parent = new ArrayList<>(key.parentColumns());
        child.remove(place);
        parent.remove(place);
        return new ForeignKey(key.child(), child, key.parent(), parent, key.onDelete(), key.onUpdate());
    }

    @Override
    public String describe() {
        return "the origin '" + origin + "'";
    }
}

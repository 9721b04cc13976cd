package io.copysync.origin;

import io.copysync.event.Column;
import io.copysync.event.ForeignKey;
import io.copysync.event.Table;
import java.util.Collection;
import java.util.List;

/** A source table that has its target table to itself. */
enum SoleTenant implements Tenancy {
    INSTANCE;

    @Override
    public boolean ownsTable() {
        return true;
    }

    @Override
    public String rows() {
        return "true";
    }

    @Override
    public boolean canTellRowsIn(Collection<String> columns) {
        return true;
    }

    @Override
    public Table forDdl(Table table) {
        return table;
    }

    @Override
    public List<Column> filledByUpdate(Table table, Collection<String> earlierColumns) {
        return List.of();
    }

    @Override
    public ForeignKey amongOwnRows(ForeignKey key) {
        return key;
    }

    @Override
    public String describe() {
        return "no origin";
    }
}

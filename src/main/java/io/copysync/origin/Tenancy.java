package io.copysync.origin;

import io.copysync.event.Column;
import io.copysync.event.ForeignKey;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableShare;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** How a source table's rows live in their target table: alone, or beside those of other origins. Pure. */
public sealed interface Tenancy permits SoleTenant, OriginTenant {
    static Tenancy of(TableShare share) {
        return under(share.origin());
    }

    static Tenancy of(Keeping keeping) {
        return under(keeping.origin());
    }

    static Tenancy of(Table table) {
        return of(table.keeping());
    }

    private static Tenancy under(@Nullable String origin) {
        return origin == null ? SoleTenant.INSTANCE : new OriginTenant(origin);
    }

    /** Whether no other source table has rows there, so that the table's name, key and columns may follow this one's. */
    boolean ownsTable();

    /** The SQL condition for this source table's rows, in a table {@code t}. */
    String rows();

    /** Whether {@link #rows} can be used on a table with these columns. */
    boolean canTellRowsIn(Collection<String> columns);

    /** The shape that DDL may give the table. A default that it leaves out is among the {@link #filledByUpdate}. */
    Table forDdl(Table table);

    /** The columns whose defaults this source table's older rows get by an UPDATE, once those columns have been added. */
    List<Column> filledByUpdate(Table table, Collection<String> earlierColumns);

    /** What one of the target's foreign keys amounts to among this source table's rows. */
    ForeignKey amongOwnRows(ForeignKey key);

    /** The rule in words, for a message: "no origin", or "the origin 'east'". */
    String describe();
}

package io.copysync.target.dialect;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.UserType;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Pattern;

/** Knows the types that Greenplum can hash. Some others, such as {@code money}, can be a key but cannot place a row. */
final class DistributionTypes {
    private static final Set<Family> HASHED = EnumSet.of(
            Family.BOOLEAN,
            Family.INTEGER,
            Family.DECIMAL,
            Family.FLOAT,
            Family.BITS,
            Family.TEXT,
            Family.BYTES,
            Family.UUID,
            Family.DATE,
            Family.TIMESTAMP,
            Family.INSTANT,
            Family.TIME);

    private static final Pattern ALSO_HASHED = Pattern.compile(
            "oid|bpchar|\"char\"|name|jsonb|time with time zone|inet|cidr|macaddr8?|pg_lsn|bit varying|(int[48]|num|date|ts|tstz)range");

    private static final Set<String> HASHING_EXTENSIONS = Set.of("citext", "hstore");

    private DistributionTypes() {}

    /** Whether a table can surely be distributed by this column. */
    static boolean canPlaceRows(Table table, String name) {
        Column column = table.columns().get(table.columnNames().indexOf(name));
        return column.generation() == null && isHashed(column.createdType(), table);
    }

    private static boolean isHashed(String type, Table table) {
        PgType element = PgType.parse(type).element().printed();
        UserType own = table.type(element.base(), UserType.class).orElse(null);
        if (own != null) {
            return own instanceof UserType.Enumeration
                    || (own instanceof UserType.FromExtension owned && HASHING_EXTENSIONS.contains(owned.extension()))
                    || (own instanceof UserType.Domain domain
                            && isHashed(domain.base().type(), table));
        }
        return HASHED.contains(element.family())
                || element.isInterval()
                || ALSO_HASHED.matcher(element.base()).matches();
    }
}

package io.copysync.target.dialect;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import java.util.EnumSet;
import java.util.Set;
import java.util.regex.Pattern;

/** Refuses a key of a type that YugabyteDB cannot index. */
final class YugabyteKeys {
    private static final Set<Family> INDEXABLE = EnumSet.of(
            Family.BOOLEAN,
            Family.INTEGER,
            Family.DECIMAL,
            Family.FLOAT,
            Family.TEXT,
            Family.BYTES,
            Family.UUID,
            Family.DATE,
            Family.TIMESTAMP,
            Family.INSTANT,
            Family.TIME);

    private static final Pattern ALSO_INDEXABLE =
            Pattern.compile("(?i)\"char\"|name|oid|xid8?|money|bpchar|pg_lsn|(small|big)?serial[248]?|reg\\w+");

    private YugabyteKeys() {}

    static void refuseUnindexable(Table table, TableName source) {
        for (int place : table.keyIndexes()) {
            Column column = table.columns().get(place);
            if (!isIndexable(column.createdType(), table)) {
                throw new NeedsAttentionException("""
                        %1$s.%2$s is part of the key and has the type %3$s, which YugabyteDB cannot index.
                        Store it as text:       --set column.%1$s.%2$s.type=text
                        or choose another key:  --set table.%1$s.key=COLUMNS""".formatted(source, column.name(), column.createdType()));
            }
        }
    }

    private static boolean isIndexable(String name, Table table) {
        PgType type = PgType.parse(name);
        if (type.array()) {
            return false;
        }
        UserType known = table.type(type.base(), UserType.class).orElse(null);
        if (known != null) {
            return known instanceof UserType.Domain domain
                    ? isIndexable(domain.base().createdType(), table)
                    : known instanceof UserType.Enumeration;
        }
        // Only the target knows a qualified type that the source has not described.
        return INDEXABLE.contains(type.printed().family())
                || ALSO_INDEXABLE.matcher(type.base()).matches()
                || type.isQualified();
    }
}

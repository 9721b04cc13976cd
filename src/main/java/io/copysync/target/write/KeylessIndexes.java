package io.copysync.target.write;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.copysync.event.TableName;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.encode.Field;
import io.copysync.target.schema.TargetCatalog.IndexStatus;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.function.Function;

/**
 * Indexes a hash of the rows of tables that have no key. Without such an index each piece that deletes from the table
 * scans all of it. A table gets one when it is large and a second piece deletes from it, so that a table that only
 * grows never pays for an index.
 */
public final class KeylessIndexes {
    /** More columns would make every insert dearer, and hardly tell more rows apart. */
    private static final int MAX_COLUMNS = 32;

    /** Types that have a hash function, as do the types that their columns can be widened to. */
    private static final Set<String> HASHABLE = Set.of(
            "bool",
            "int2",
            "int4",
            "int8",
            "float4",
            "float8",
            "numeric",
            "date",
            "time",
            "timestamp",
            "timestamptz",
            "interval",
            "uuid",
            "bytea",
            "jsonb",
            "inet");

    private final TargetSession session;
    private final Set<String> scanned = new HashSet<>();

    public KeylessIndexes(TargetSession session) {
        this.session = session;
    }

    /**
     * Finds or creates the indexes for keyless tables that are about to lose rows, with one query for all of them. It
     * must run outside a savepoint, whose rollback would drop an index that the table is then believed to have.
     */
    public void review(List<TableSql> losingRows) throws SQLException {
        List<TableSql> unindexed = losingRows.stream()
                .filter(table -> !table.hasRowHashIndex() && !hashed(table).isEmpty())
                .toList();
        if (unindexed.isEmpty() || !session.dialect().has(Dialect.Trait.ROW_HASH_INDEXES)) {
            return;
        }
        Map<String, TableName> tableByIndex = new HashMap<>();
        unindexed.forEach(table -> tableByIndex.put(name(table), table.table().name()));
        Map<String, IndexStatus> statuses = session.catalog().indexStatus(tableByIndex);
        for (TableSql table : unindexed) {
            IndexStatus status = statuses.get(name(table));
            // CREATE INDEX is refused while the table has deferred triggers waiting to fire.
            boolean create = status == IndexStatus.WORTH_BUILDING && !table.fires() && !scanned.add(name(table));
            if (create) {
                session.schema()
                        .run(List.of("CREATE INDEX IF NOT EXISTS %s ON %s (\n(%s))"
                                .formatted(name(table), Sql.quote(table.table().name()), indexed(table))));
            }
            if (create || status == IndexStatus.PRESENT) {
                table.foundRowHashIndex();
            }
        }
    }

    /** The expression that the index holds, over the given spelling of each column. Equal rows have equal hashes. */
    static String rowHash(TableSql table, Function<Field, String> column) {
        StringJoiner sum = new StringJoiner(" + ");
        int weight = 1;
        for (Field field : hashed(table)) {
            String value = column.apply(field) + (isText(field) ? "::text COLLATE \"C\"" : "");
            // The weights tell apart rows that have the same values in different columns.
            sum.add("pg_catalog.hash_array(ARRAY[" + value + "])::bigint * " + weight);
            weight += 2;
        }
        return sum.toString();
    }

    private static String indexed(TableSql table) {
        return rowHash(table, field -> Sql.quote(field.name()));
    }

    /** The name follows the expression, so that an index for an earlier shape of the table is not mistaken for it. */
    private static String name(TableSql table) {
        byte[] identity = (table.table().name() + indexed(table)).getBytes(UTF_8);
        return "copysync_" + UUID.nameUUIDFromBytes(identity).toString().replace("-", "");
    }

    private static List<Field> hashed(TableSql table) {
        List<Field> fields = new ArrayList<>();
        for (Field field : table.written()) {
            TargetTable.Attribute attribute =
                    requireNonNull(table.found().attributes().get(field.name()));
            boolean isDomain = !attribute.type().equals(attribute.baseType());
            if (!isDomain && (isText(field) || HASHABLE.contains(field.binaryType())) && fields.size() < MAX_COLUMNS) {
                fields.add(field);
            }
        }
        return fields;
    }

    private static boolean isText(Field field) {
        return PgType.parse(field.type()).family() == Family.TEXT;
    }
}

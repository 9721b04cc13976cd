package io.copysync.target;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Sql;
import io.copysync.postgres.StatementQueue;
import io.copysync.target.encode.RowArray;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/**
 * A session's temporary composite types, in whose arrays small groups of rows travel. Tables with the same column types
 * share one. Unlike a temp table, a type has no files and costs a commit nothing.
 */
public final class RowTypes {
    private static final String DESCRIBE = """
            SELECT t.typname, t.oid, t.typarray,
              ARRAY(SELECT a.atttypid::text FROM pg_catalog.pg_attribute a
                WHERE a.attrelid = t.typrelid AND a.attnum > 0 ORDER BY a.attnum) AS fields
            FROM pg_catalog.pg_type t
            WHERE t.typnamespace = pg_catalog.pg_my_temp_schema() AND t.typname = ANY (?::name[])""";

    /** Each dropped type keeps a few locks until the commit. */
    private static final int DROPS_PER_TRANSACTION = 200;

    private record Created(String name, RowArray.Type type) {}

    private final TargetSession session;
    private final StatementQueue queue;
    private final Map<String, Created> byColumns = new HashMap<>();

    /** The keys of the types that a rollback would drop, oldest first. */
    private final List<String> uncommitted = new ArrayList<>();

    RowTypes(TargetSession session, StatementQueue queue) {
        this.session = session;
        this.queue = queue;
    }

    /** How many rows a statement may get as an array parameter. It is 0 if the engine or the driver rules that out. */
    public int maxArrayRows() {
        return queue.takesParameters() ? session.dialect().maxArrayRows() : 0;
    }

    /** The type with these columns, written as in CREATE TYPE. It is created if it is missing. */
    public RowArray.Type get(String columns) throws SQLException {
        if (!byColumns.containsKey(columns)) {
            create(List.of(columns));
        }
        return requireNonNull(byColumns.get(columns)).type;
    }

    /** Creates those of these types that are missing, in two round trips for all of them. */
    public void create(Collection<String> columnLists) throws SQLException {
        Map<String, String> columnsByName = new HashMap<>();
        for (String columns : columnLists.stream().distinct().toList()) {
            if (!byColumns.containsKey(columns)) {
                String name = "copysync_" + UUID.randomUUID().toString().replace("-", "");
                columnsByName.put(name, columns);
                session.transaction().send("CREATE TYPE pg_temp." + name + " AS (" + columns + ")");
            }
        }
        if (columnsByName.isEmpty()) {
            return;
        }
        List<Created> created = Sql.list(
                session.connection(),
                DESCRIBE,
                row -> new Created(
                        row.getString(1),
                        new RowArray.Type(
                                (int) row.getLong(2),
                                (int) row.getLong(3),
                                Sql.texts(row, "fields").stream()
                                        .map(Integer::parseUnsignedInt)
                                        .toList())),
                "{" + String.join(",", columnsByName.keySet()) + "}");
        for (Created type : created) {
            String columns = requireNonNull(columnsByName.get(type.name));
            byColumns.put(columns, type);
            uncommitted.add(columns);
        }
    }

    /** A mark for {@link #rolledBackTo}. The start of a transaction has the mark 0. */
    int mark() {
        return uncommitted.size();
    }

    void rolledBackTo(int mark) {
        List<String> dropped = uncommitted.subList(mark, uncommitted.size());
        dropped.forEach(byColumns::remove);
        dropped.clear();
    }

    void committed() {
        uncommitted.clear();
    }

    /** Drops all types, and commits. */
    void drop() throws SQLException {
        List<Created> all = List.copyOf(byColumns.values());
        for (int i = 0; i < all.size(); i += DROPS_PER_TRANSACTION) {
            session.execute(all.subList(i, Math.min(all.size(), i + DROPS_PER_TRANSACTION)).stream()
                    .map(type -> "pg_temp." + type.name)
                    .collect(joining(", ", "DROP TYPE IF EXISTS ", "")));
            session.commit();
        }
    }
}

package io.copysync.target.retention;

import static java.util.stream.Collectors.joining;

import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import io.copysync.merge.AddedColumns;
import io.copysync.postgres.Sql;
import io.copysync.support.StoredFormat;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Moves {@code _synced_at} where DDL has changed the values that rows show. It compares the catalog with what it stored
 * last, so it also notices DDL that a person ran, or that outlived a crash.
 */
final class ShownValues {
    private static final StoredFormat<Forms> FORMAT = StoredFormat.of(Forms.class, 1);
    private static final String PREFIX = "forms/";

    /**
     * What decides how a table's values are shown. The names of these components are the stored format.
     *
     * @param columns each column's number and type
     * @param types by origin and type, an enum's labels or a composite's attributes
     */
    record Forms(Map<String, String> columns, Map<String, List<String>> types) {}

    private final TargetSession session;
    private @Nullable Map<String, Forms> stored;

    /** How tables were before they were altered, which counts where nothing is stored yet. */
    private final Map<TableName, Forms> unaltered = new HashMap<>();

    ShownValues(TargetSession session) {
        this.session = session;
    }

    /** Takes a table with timestamps before it is altered. */
    void beforeDdl(Table table, TargetTable found) {
        unaltered.putIfAbsent(table.name(), forms(new Forms(Map.of(), Map.of()), table, found));
    }

    /** Takes a table with timestamps once it fits its shape. DDL changes the rows of all origins. */
    void afterDdl(TableSql sql) throws SQLException {
        Table table = sql.table();
        String key = Sql.quote(table.name());
        Forms known = stored().get(key);
        Forms before = known != null ? known : unaltered.get(table.name());
        Forms now = forms(before == null ? new Forms(Map.of(), Map.of()) : before, table, sql.found());
        if (now.equals(known)) {
            return;
        }
        List<String> changed = before == null ? List.of() : changedRows(before, now);
        if (!changed.isEmpty()) {
            KeepingSql.takeTurn(session);
            session.transaction()
                    .join(
                            "UPDATE %s SET _synced_at = pg_catalog.clock_timestamp() WHERE t._synced_at IS NOT NULL AND (%s)"
                                    .formatted(sql.aliased(), String.join(" OR ", changed)),
                            false);
        }
        if (session.sharesName()) {
            session.lockSchema();
        }
        put(key, now);
    }

    void renamed(TableName from, TableName to) throws SQLException {
        Forms forms = stored().get(Sql.quote(from));
        if (forms != null) {
            put(Sql.quote(from), null);
            put(Sql.quote(to), forms);
        }
    }

    /** Conditions for the rows that may show other values now. */
    private static List<String> changedRows(Forms before, Forms now) {
        List<String> conditions = new ArrayList<>();
        now.columns().forEach((column, form) -> {
            String earlier = before.columns().get(column);
            if (!form.equals(earlier)) {
                conditions.add(earlier == null ? "t." + Sql.quote(column) + "::text IS NOT NULL" : "true");
            }
        });
        now.types().forEach((type, parts) -> {
            if (!parts.containsAll(before.types().getOrDefault(type, List.of()))) {
                conditions.add("true");
            }
        });
        return conditions;
    }

    /** Updates what is known by a shape, and keeps what only other origins have. */
    private static Forms forms(Forms known, Table table, TargetTable found) {
        Map<String, String> columns = new TreeMap<>(known.columns());
        for (String name : new AddedColumns(table).valueNames()) {
            TargetTable.Attribute attribute = found.attributes().get(name);
            if (attribute != null) {
                columns.put(name, attribute.number() + " " + family(attribute.baseType()));
            }
        }
        Map<String, List<String>> types = new TreeMap<>(known.types());
        for (UserType type : table.types()) {
            String name = table.keeping().origin() + " " + type.name();
            if (type instanceof UserType.Enumeration enumeration) {
                types.put(name, enumeration.labels());
            } else if (type instanceof UserType.Composite composite) {
                types.put(
                        name,
                        List.of(composite.attributes().stream()
                                .map(attribute -> attribute.name() + " " + attribute.type())
                                .collect(joining(", "))));
            }
        }
        return new Forms(columns, types);
    }

    /** A wider integer or text shows the same values. */
    private static String family(String type) {
        return type.replaceFirst("^(smallint|bigint)", "integer")
                .replaceFirst("^character varying(\\(\\d+\\))?", "text");
    }

    private void put(String table, @Nullable Forms forms) throws SQLException {
        stored().compute(table, (same, old) -> forms);
        session.state().put(session.connection(), PREFIX + table, forms == null ? null : FORMAT.write(forms));
    }

    private Map<String, Forms> stored() throws SQLException {
        if (stored == null) {
            stored = new HashMap<>(session.state().under(session.connection(), PREFIX, FORMAT));
        }
        return stored;
    }
}

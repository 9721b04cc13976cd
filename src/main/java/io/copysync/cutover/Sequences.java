package io.copysync.cutover;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A PostgreSQL source's sequences. One that belongs to a column goes to that column's sequence in the target. */
final class Sequences implements Unlogged {
    private static final int PER_STATEMENT = 200;
    private static final String ALL = """
            SELECT n.nspname, c.relname, tn.nspname, t.relname, a.attname
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN pg_depend d ON d.classid = c.tableoid AND d.objid = c.oid AND d.refclassid = c.tableoid AND d.deptype IN ('a', 'i')
            LEFT JOIN pg_attribute a ON a.attrelid = d.refobjid AND a.attnum = d.refobjsubid
            LEFT JOIN pg_class t ON t.oid = a.attrelid LEFT JOIN pg_namespace tn ON tn.oid = t.relnamespace
            WHERE c.relkind = 'S' AND n.nspname !~ '^(pg_|copysync$)'
              AND NOT EXISTS (SELECT 1 FROM pg_depend e JOIN pg_extension x ON x.oid = e.refobjid
                WHERE e.classid = c.tableoid AND e.objid = c.oid AND e.deptype = 'e' AND c.oid <> ALL (coalesce(x.extconfig, '{}')))
            ORDER BY 1, 2""";

    /** Each sequence with a table whose defaults call it, which need not own it. */
    private static final String USERS = """
            SELECT n.nspname, c.relname, tn.nspname, t.relname
            FROM pg_attrdef a JOIN pg_depend d ON d.classid = a.tableoid AND d.objid = a.oid AND d.refclassid = 'pg_class'::regclass
            JOIN pg_class c ON c.oid = d.refobjid AND c.relkind = 'S' JOIN pg_namespace n ON n.oid = c.relnamespace
            JOIN pg_class t ON t.oid = a.adrelid JOIN pg_namespace tn ON tn.oid = t.relnamespace""";

    /** An unused sequence needs no right to set it, which matters for an extension's. */
    private static final String SET = """
            SELECT setval(seqrelid, %2$s) FROM pg_sequence
            WHERE seqrelid = %1$s::regclass AND (has_sequence_privilege(seqrelid, 'UPDATE') OR (seqstart, false) <> (%2$s));""";

    /** @param table null, like the column, for a sequence that no column owns */
    private record Sequence(
            TableName name,
            @Nullable TableName table,
            @Nullable String column) {}

    private final Connection source;
    private final TargetSession target;
    private final ShapeRules rules;
    private final boolean wholeDatabase;

    Sequences(Connection source, TargetSession target, ShapeRules rules, boolean wholeDatabase) {
        this.source = source;
        this.target = target;
        this.rules = rules;
        this.wholeDatabase = wholeDatabase;
    }

    @Override
    public Map<String, String> stamps() throws SQLException {
        Map<String, String> stamps = new HashMap<>();
        values(List.copyOf(counterparts().keySet()))
                .forEach((name, value) -> stamps.put("the sequence " + name, value));
        return stamps;
    }

    @Override
    public String summary() throws SQLException {
        int count = counterparts().size();
        return count == 0 ? "" : Quantities.count(count, "sequence");
    }

    @Override
    public List<String> leftBehind() throws SQLException {
        Set<TableName> carried = counterparts().keySet();
        List<TableName> left = inSource().stream()
                .map(Sequence::name)
                .filter(name -> !carried.contains(name))
                .toList();
        return left.isEmpty()
                ? List.of()
                : List.of("The target lacks the sequences "
                        + left.stream().map(TableName::toString).collect(joining(", "))
                        + ". If inserts need them, create them and set their values.");
    }

    @Override
    public void carry() throws SQLException {
        Map<TableName, TableName> counterparts = counterparts();
        List<String> calls = new ArrayList<>();
        values(List.copyOf(counterparts.keySet()))
                .forEach((name, value) -> calls.add(
                        SET.formatted(Sql.literal(Sql.quote(requireNonNull(counterparts.get(name)))), value)));
        for (int from = 0; from < calls.size(); from += PER_STATEMENT) {
            target.execute(String.join("", calls.subList(from, Math.min(calls.size(), from + PER_STATEMENT))));
            target.commit();
        }
    }

    /** No rollback undoes {@code setval}, so this only looks for the right to call it. */
    @Override
    public void rehearse() throws SQLException {
        Map<TableName, TableName> counterparts = counterparts();
        String[] used = values(List.copyOf(counterparts.keySet())).entrySet().stream()
                .filter(value -> value.getValue().endsWith("true"))
                .map(value -> Sql.quote(requireNonNull(counterparts.get(value.getKey()))))
                .toArray(String[]::new);
        List<String> denied = Sql.strings(
                target.connection(),
                "SELECT name FROM unnest(?::text[]) name WHERE NOT has_sequence_privilege(name, 'UPDATE')",
                (Object) used);
        if (!denied.isEmpty()) {
            throw new NeedsAttentionException("The target's role may not set "
                    + Quantities.count(denied.size(), "sequence") + ".\nRun on the target:  GRANT UPDATE ON SEQUENCE "
                    + String.join(", ", denied) + " TO " + target.catalog().role() + ";");
        }
    }

    /** Each sequence's state, as the last two arguments of {@code setval}. */
    private Map<TableName, String> values(List<TableName> names) throws SQLException {
        Map<TableName, String> values = new HashMap<>();
        for (int from = 0; from < names.size(); from += PER_STATEMENT) {
            String query = IntStream.range(from, Math.min(names.size(), from + PER_STATEMENT))
                    .mapToObj(i -> "SELECT " + i + ", last_value || ', ' || is_called FROM " + Sql.quote(names.get(i)))
                    .collect(joining(" UNION ALL "));
            Sql.list(source, query, row -> Map.entry(names.get(row.getInt(1)), row.getString(2)))
                    .forEach(value -> values.put(value.getKey(), value.getValue()));
        }
        return values;
    }

    /** The target's sequence for each of the source's that has one. */
    private Map<TableName, TableName> counterparts() throws SQLException {
        Map<Object, TableName> inTarget = new HashMap<>();
        for (Sequence sequence : read(target.connection())) {
            inTarget.put(sequence.name(), sequence.name());
            inTarget.putIfAbsent(Arrays.asList(sequence.table(), sequence.column()), sequence.name());
        }
        Map<TableName, TableName> counterparts = new LinkedHashMap<>();
        for (Sequence sequence : inSource()) {
            TableName table = sequence.table();
            TableName found = wholeDatabase || table == null
                    ? null
                    : inTarget.get(List.of(rules.name(table), rules.column(table, requireNonNull(sequence.column()))));
            found = found == null ? inTarget.get(rules.name(sequence.name())) : found;
            if (found != null) {
                counterparts.put(sequence.name(), found);
            }
        }
        return counterparts;
    }

    private List<Sequence> inSource() throws SQLException {
        Set<TableName> inDefaults = new HashSet<>();
        Sql.list(
                        source,
                        USERS,
                        row -> Map.entry(
                                new TableName(row.getString(1), row.getString(2)),
                                new TableName(row.getString(3), row.getString(4))))
                .stream()
                .filter(use -> rules.wouldInclude(use.getValue()))
                .forEach(use -> inDefaults.add(use.getKey()));
        return read(source).stream()
                .filter(sequence -> wholeDatabase
                        || inDefaults.contains(sequence.name())
                        || rules.wouldInclude(Objects.requireNonNullElse(sequence.table(), sequence.name())))
                .toList();
    }

    private static List<Sequence> read(Connection connection) throws SQLException {
        return Sql.list(
                connection,
                ALL,
                row -> new Sequence(
                        new TableName(row.getString(1), row.getString(2)),
                        row.getString(5) == null ? null : new TableName(row.getString(3), row.getString(4)),
                        row.getString(5)));
    }
}

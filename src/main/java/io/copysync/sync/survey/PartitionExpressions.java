package io.copysync.sync.survey;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.shape.TablePlan;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Refuses a generated column that a partition computes in its own way on one side only, which PostgreSQL 16 and later allow. */
final class PartitionExpressions {
    private static final int FIRST_VERSION = 16;

    /**
     * Printing an expression locks its table, so the parse trees are compared first. A partition may number its columns otherwise
     * than its root does.
     */
    private static final String QUERY = """
            WITH generated AS (
              SELECT adrelid, attname, adbin, regexp_replace(adbin::text, ':(location|varattno|varattnosyn) -?\\d+', '', 'g')
                  || ARRAY(SELECT i.attname FROM regexp_matches(adbin::text, ':varattno (-?\\d+)', 'g') WITH ORDINALITY AS m (number, place)
                    JOIN pg_attribute i ON i.attrelid = adrelid AND i.attnum = number[1]::int ORDER BY place)::text AS tree
              FROM pg_attrdef JOIN pg_attribute ON attrelid = adrelid AND attnum = adnum AND attgenerated <> '')
            SELECT nspname, relname, own.adrelid::regclass::text, own.attname, pg_get_expr(own.adbin, own.adrelid)
            FROM generated own JOIN generated root ON root.adrelid = pg_partition_root(own.adrelid) AND root.attname = own.attname
              JOIN pg_class c ON c.oid = root.adrelid JOIN pg_namespace n ON n.oid = relnamespace
            WHERE root.adrelid = ANY (ARRAY(SELECT to_regclass(name) FROM unnest(?::text[]) AS name)) AND own.tree <> root.tree""";

    private record Own(String partition, String column, String expression) {}

    private PartitionExpressions() {}

    /** The tables must have been fitted, since a migration gives the target the source's partitions. */
    static void admit(TargetSession session, List<TablePlan> plans) {
        List<TablePlan> generating = plans.stream()
                .filter(plan -> plan.target().hasGeneratedColumns())
                .toList();
        if (generating.isEmpty()) {
            return;
        }
        BothServers.compare(session, "Cannot compare the generated columns of partitions", source -> {
            Map<TableName, List<Own>> inSource =
                    read(source, generating.stream().map(TablePlan::source));
            Map<TableName, List<Own>> inTarget =
                    read(session.connection(), generating.stream().map(TablePlan::target));
            for (TablePlan plan : generating) {
                compare(
                        plan,
                        synced(
                                inSource,
                                plan.source(),
                                name -> plan.targetColumn(name).isPresent()),
                        synced(inTarget, plan.target(), plan.target().columnNames()::contains));
            }
        });
    }

    /** Returns them by the partitioned table. */
    private static Map<TableName, List<Own>> read(Connection server, Stream<Table> tables) throws SQLException {
        if (server.getMetaData().getDatabaseMajorVersion() < FIRST_VERSION) {
            return Map.of();
        }
        Object names = tables.map(table -> Sql.quote(table.name())).toArray(String[]::new);
        return Sql.list(
                        server,
                        QUERY,
                        row -> Map.entry(
                                new TableName(row.getString(1), row.getString(2)),
                                new Own(row.getString(3), row.getString(4), row.getString(5))),
                        names)
                .stream()
                .collect(groupingBy(Map.Entry::getKey, mapping(Map.Entry::getValue, toList())));
    }

    private static List<Own> synced(Map<TableName, List<Own>> found, Table table, Predicate<String> isSynced) {
        return found.getOrDefault(table.name(), List.of()).stream()
                .filter(own -> isSynced.test(own.column))
                .toList();
    }

    private static void compare(TablePlan plan, List<Own> inSource, List<Own> inTarget) {
        Optional<Own> unmatched = Stream.concat(inSource.stream(), inTarget.stream())
                .filter(own -> inSource.contains(own) != inTarget.contains(own))
                .findFirst();
        if (unmatched.isPresent()) {
            Own own = unmatched.get();
            throw new NeedsAttentionException(
                    ("The partition %s generates %s by an expression of its own in the %s only: %s. Rows that it has got may hold other values, which copysync verify shows."
                                    + "\nGive the target the source's partitions and expressions, or leave the column out:  --set table.%s.exclude-columns=%2$s")
                            .formatted(
                                    own.partition,
                                    own.column,
                                    inSource.contains(own) ? "source" : "target",
                                    own.expression,
                                    plan.source().name()));
        }
    }
}

package io.copysync.sync.survey;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.event.Table;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.TablePlan;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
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
            SELECT own.adrelid::regclass::text, own.attname, pg_get_expr(own.adbin, own.adrelid)
            FROM generated own JOIN generated root ON root.adrelid = pg_partition_root(own.adrelid) AND root.attname = own.attname
            WHERE root.adrelid = to_regclass(?) AND own.tree <> root.tree""";

    private record Own(String partition, String column, String expression) {}

    private PartitionExpressions() {}

    /** The tables must have been fitted, since a migration gives the target the source's partitions. */
    static void admit(TargetSession session, List<TablePlan> plans) {
        ServerUrl url = session.settings().find(Keys.SOURCE_URL).orElse(null);
        List<TablePlan> generating = plans.stream()
                .filter(plan -> plan.target().hasGeneratedColumns())
                .toList();
        if (url == null || !url.isPostgres() || generating.isEmpty()) {
            return;
        }
        try (Connection source = Connections.open(url)) {
            session.run("Cannot compare the generated columns of partitions", () -> {
                for (TablePlan plan : generating) {
                    compare(
                            plan,
                            read(
                                    source,
                                    plan.source(),
                                    name -> plan.targetColumn(name).isPresent()),
                            read(
                                    session.connection(),
                                    plan.target(),
                                    plan.target().columnNames()::contains));
                }
            });
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot connect to the source " + url, e);
        }
    }

    private static List<Own> read(Connection server, Table table, Predicate<String> synced) throws SQLException {
        if (server.getMetaData().getDatabaseMajorVersion() < FIRST_VERSION) {
            return List.of();
        }
        return Sql.list(
                        server,
                        QUERY,
                        row -> new Own(row.getString(1), row.getString(2), row.getString(3)),
                        Sql.quote(table.name()))
                .stream()
                .filter(own -> synced.test(own.column))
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

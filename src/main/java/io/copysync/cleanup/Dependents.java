package io.copysync.cleanup;

import io.copysync.postgres.Sql;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/** Finds what would be lost with a leftover table or column, and is not the sync's to remove. */
final class Dependents {
    /** A view depends on a table through the rule that defines it. */
    private static final String VIEWS = """
        SELECT DISTINCT 'the view ' || r.ev_class::regclass::text
        FROM pg_catalog.pg_depend d JOIN pg_catalog.pg_rewrite r ON r.oid = d.objid
        WHERE d.classid = 'pg_catalog.pg_rewrite'::regclass AND d.refclassid = 'pg_catalog.pg_class'::regclass
          AND d.refobjid = ?::oid AND r.ev_class <> d.refobjid AND ? IN (0, d.refobjsubid)""";

    /**
     * The server drops these with a column and says nothing: the indexes, constraints and statistics that cover other
     * columns too and, before PostgreSQL 15, the columns that are generated from it.
     */
    private static final String SPANNING = """
        SELECT DISTINCT 'the ' || pg_catalog.pg_describe_object(d.classid, d.objid, d.objsubid)
        FROM pg_catalog.pg_depend d
        WHERE d.refclassid = 'pg_catalog.pg_class'::regclass AND d.refobjid = ?::oid AND d.refobjsubid = ?
          AND d.deptype = 'a' AND (d.objsubid > 0 OR EXISTS (
            SELECT 1 FROM pg_catalog.pg_depend o JOIN pg_catalog.pg_attribute a
              ON a.attrelid = o.refobjid AND a.attnum = o.refobjsubid
            WHERE (o.classid, o.objid, o.refclassid, o.refobjid) = (d.classid, d.objid, d.refclassid, d.refobjid)
              AND o.refobjsubid > 0 AND o.refobjsubid <> d.refobjsubid AND a.attname::text <> ALL (?::text[])))""";

    private final TargetSession session;
    private final Leftovers leftovers;
    private final Leftover leftover;

    Dependents(TargetSession session, Leftovers leftovers, Leftover leftover) {
        this.session = session;
        this.leftovers = leftovers;
        this.leftover = leftover;
    }

    /** Why the leftover cannot be dropped now, with the fix. The server refuses for further reasons, such as a foreign key. */
    Optional<String> problem() throws SQLException {
        if (leftover.origin() != null) {
            return Optional.empty();
        }
        TargetTable found = leftovers.existing(leftover.table()).orElseThrow();
        String column = leftover.column();
        int number = column == null
                ? 0
                : Objects.requireNonNull(found.attributes().get(column)).number();
        List<String> users = Sql.strings(session.connection(), VIEWS, found.oid(), number);
        if (column != null) {
            String[] alsoLeftOver = leftovers.in(found.name()).stream()
                    .filter(other -> other.kind() == Leftover.Kind.COLUMN && other.obstacle() == null)
                    .map(Leftover::column)
                    .toArray(String[]::new);
            users.addAll(Sql.strings(session.connection(), SPANNING, found.oid(), number, alsoLeftOver));
        }
        if (!users.isEmpty()) {
            return Optional.of("It is used by "
                    + String.join(" and ", users.stream().sorted().toList())
                    + ".\nDrop or change that in the target, and prune again.");
        }
        return Optional.empty();
    }
}

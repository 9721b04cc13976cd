package io.copysync.target.tables;

import io.copysync.event.Column;
import io.copysync.postgres.Sql;
import io.copysync.target.Alterations;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.dialect.Retyping;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.KeptValues;
import io.copysync.target.schema.SchemaChange;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Frees a table's columns from the expressions and domains that the source no longer has for them, since those would reject
 * its new rows. The values stay. An engine that cannot do this safely keeps them, and stops on such a row.
 */
final class FormerDemands {
    private static final int DROPS_EXPRESSIONS_FROM = 13;

    private final TargetSession session;
    private final SchemaChange change;
    private final Footprints footprints;

    FormerDemands(TargetSession session, SchemaChange change, Footprints footprints) {
        this.session = session;
        this.change = change;
        this.footprints = footprints;
    }

    /** Returns whether it has altered the table. */
    boolean lift(TargetTable found) throws SQLException {
        if (!session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)) {
            return false;
        }
        List<String> statements = new ArrayList<>();
        List<String> retyped = new ArrayList<>();
        for (TargetTable.Attribute column : found.attributes().values()) {
            String alter =
                    "ALTER TABLE %s ALTER COLUMN %s ".formatted(Sql.quote(found.name()), Sql.quote(column.name()));
            if (hasFormerExpression(column)) {
                statements.add(0, alter + "DROP EXPRESSION");
            } else if (hasFormerDomain(found, column)) {
                statements.add(alter + "TYPE " + column.baseType());
                retyped.add(column.name());
            }
        }
        if (!statements.isEmpty()) {
            session.schema()
                    .changeExclusively(found.name(), () -> Alterations.run(session, found, retyped, statements));
        }
        return !statements.isEmpty();
    }

    /** Rows that are kept may still be on their way, and need their values. */
    private boolean hasFormerExpression(TargetTable.Attribute column) throws SQLException {
        return column.generated()
                && change.dropped().contains(column.name())
                && !KeptValues.areIn(change.table())
                && session.connection().getMetaData().getDatabaseMajorVersion() >= DROPS_EXPRESSIONS_FROM;
    }

    /** A domain in someone's own table is that person's choice. */
    private boolean hasFormerDomain(TargetTable found, TargetTable.Attribute column) throws SQLException {
        if (column.type().equals(column.baseType()) || column.generated() || !footprints.hasMade(found, column)) {
            return false;
        }
        for (TargetTable.Attribute reader : found.readersOf(column)) {
            if (!hasFormerExpression(reader)) {
                return false;
            }
        }
        Optional<Column> wanted = change.table().columns().stream()
                .filter(each -> each.name().equals(column.name()))
                .findFirst();
        return (wanted.isPresent() ? hasLeft(wanted.get(), column.type()) : rejectsNull(column.type()))
                && session.catalog().retyping(found.name(), column.name()).equals(Retyping.PLAIN);
    }

    /** Only PostgreSQL has domains, and its columns name no source type. */
    private static boolean hasLeft(Column wanted, String domain) {
        return wanted.sourceType() == null && !wanted.createdType().equals(domain);
    }

    private boolean rejectsNull(String domain) throws SQLException {
        return session.attempt(() -> session.execute("SELECT CAST(NULL AS " + domain + ")"))
                .isPresent();
    }
}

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

    /** Gives each column that has left its domain the base type, and returns the table as it is then. */
    TargetTable liftDomains(TargetTable found) throws SQLException {
        List<String> statements = new ArrayList<>();
        List<String> retyped = new ArrayList<>();
        for (TargetTable.Attribute column : found.attributes().values()) {
            if (hasFormerDomain(found, column)) {
                statements.add(Sql.alterColumn(found.name(), column.name()) + "TYPE " + column.baseType());
                retyped.add(column.name());
            }
        }
        return run(found, retyped, statements);
    }

    /**
     * Stops generating the columns that the source has dropped, and returns the table as it is then. No stop may follow in this
     * transaction, since its SQL would not allow for the expressions that its rollback brings back.
     */
    TargetTable liftExpressions(TargetTable found) throws SQLException {
        List<String> statements = found.attributes().values().stream()
                .filter(column ->
                        column.generated() && change.columns().dropped().contains(column.name()))
                .map(column -> Sql.alterColumn(found.name(), column.name()) + "DROP EXPRESSION")
                .toList();
        // Rows that are kept may still be on their way, and need their values.
        if (statements.isEmpty()
                || KeptValues.areIn(change.table())
                || session.connection().getMetaData().getDatabaseMajorVersion() < DROPS_EXPRESSIONS_FROM) {
            return found;
        }
        return liftDomains(run(found, List.of(), statements));
    }

    private TargetTable run(TargetTable found, List<String> retyped, List<String> statements) throws SQLException {
        if (statements.isEmpty() || !session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)) {
            return found;
        }
        session.schema().changeExclusively(found.name(), () -> Alterations.run(session, found, retyped, statements));
        return session.table(found.name()).orElseThrow();
    }

    /** A domain in someone's own table is that person's choice. */
    private boolean hasFormerDomain(TargetTable found, TargetTable.Attribute column) throws SQLException {
        if (column.type().equals(column.baseType())
                || column.generated()
                || !found.readersOf(column).isEmpty()) {
            return false;
        }
        Optional<Column> wanted = change.table().columns().stream()
                .filter(each -> each.name().equals(column.name()))
                .findFirst();
        return wanted.map(each -> hasLeft(each, column.type())).orElse(true)
                && footprints.hasMade(found, column)
                && (wanted.isPresent() || rejectsNull(column.type()))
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

package io.copysync.target.tables;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.event.Table;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import io.copysync.target.Alterations;
import io.copysync.target.SchemaStrategy;
import io.copysync.target.TargetCheck;
import io.copysync.target.TargetSession;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.footprint.InputCollations;
import io.copysync.target.footprint.SignedColumns;
import io.copysync.target.retention.KeepingGuard;
import io.copysync.target.schema.ColumnConflict;
import io.copysync.target.schema.ReplacedObjects;
import io.copysync.target.schema.SchemaChange;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.schema.UserTypes;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.event.Level;

/** Runs all DDL of one {@link SchemaChange}: its renames, its types, its key, its masks, and then the table or its columns. */
final class TableDdl {
    private static final String NAME_TAKEN_BY_TYPE = "42710";

    private final TargetSession session;
    private final SchemaStrategy ddl;
    private final SchemaChange change;
    private final Table table;

    TableDdl(TargetSession session, SchemaChange change) {
        this.session = session;
        this.ddl = session.schema();
        this.change = change;
        this.table = change.table();
    }

    /** Returns the table as it is afterwards. */
    TargetTable run(TargetTables tables, KeepingGuard guard, StateSession.Action remask) throws SQLException {
        for (Map.Entry<String, String> rename : change.columns().renames().entrySet()) {
            if (!tables.renameColumn(table.name(), rename.getKey(), rename.getValue())) {
                throw new TransientException(table.name() + " was changed in the target while it was being altered.");
            }
        }
        UserTypes types = session.catalog().types(change.altersTypes() ? table.types() : List.of());
        // These are committed at once, so that the SQL in a refusal that follows can name a new type.
        ddl.runApart(types.additions(true), Level.INFO);

        if (change.mayBeBlocked()) {
            session.table(table.name()).ifPresent(change::refuseIfBlocked);
        }
        List<String> discarding = discardingStatements(types);
        if (!discarding.isEmpty()) {
            ddl.changeExclusively(table.name(), () -> ddl.run(discarding));
        }
        remask.run();

        Optional<TargetTable> found = session.table(table.name());
        guard.admit(table, change.source(), found);
        FormerDemands demands = new FormerDemands(session, change, tables.footprints());
        if (found.isPresent()) {
            found = Optional.of(demands.liftDomains(found.get()));
        }
        TargetTable fitted = demands.liftExpressions(fit(found, tables.footprints()));
        tables.footprints().record(change, found, fitted);
        return fitted;
    }

    /** The statements that are right only because a copy follows. */
    private List<String> discardingStatements(UserTypes types) throws SQLException {
        List<String> statements = new ArrayList<>(change.keyDrop());
        statements.addAll(TypeAlterations.plan(session, types));
        return statements;
    }

    private TargetTable fit(Optional<TargetTable> found, Footprints footprints) throws SQLException {
        UserTypes types = session.catalog().types(table.types());
        boolean fits;
        try {
            fits = fittingStatements(found, footprints).isEmpty();
        } catch (NeedsAttentionException stop) {
            if (ColumnConflict.in(stop).isPresent()) {
                // Its SQL may name a type that the target lacks.
                ddl.runApart(types.additions(true), Level.INFO);
            }
            throw stop;
        }
        Optional<String> conflict = types.conflict(session.connection());
        if (conflict.isPresent()) {
            throw new NeedsAttentionException(conflict.get());
        }
        ddl.runApart(types.additions(!fits), fits ? Level.INFO : Level.DEBUG);
        // This comes after them, since an extension brings its dictionaries as they were before the source altered
        // them.
        TargetCheck.refuseMiscomputation(session, table, found);
        if (fits) {
            return found.orElseThrow();
        }
        if (found.isEmpty()) {
            ddl.change(() -> createOrAlter(footprints));
        } else {
            ddl.changeExclusively(table.name(), () -> createOrAlter(footprints));
        }
        return session.table(table.name()).orElseThrow();
    }

    private void createOrAlter(Footprints footprints) throws SQLException {
        // Another writer may have done the same meanwhile.
        session.lockSchema();
        Optional<TargetTable> now = session.table(table.name());
        if (now.isPresent()) {
            Alterations.run(
                    session,
                    toHold(now.get(), footprints),
                    now.get(),
                    change.columns().loosened());
            return;
        }
        String schema = table.name().schema();
        if (!session.catalog().hasSchema(schema)) {
            ddl.run(List.of(UserTypes.createSchema(schema)), Level.DEBUG);
        }
        try {
            // A first run may create hundreds of tables, which its caller sums up.
            ddl.run(fittingStatements(now, footprints), Level.DEBUG);
        } catch (SQLException e) {
            if (!SqlErrors.state(e).equals(NAME_TAKEN_BY_TYPE)) {
                throw e;
            }
            // This session's transaction has failed.
            try (TargetSession other = session.target().session()) {
                throw new NeedsAttentionException(
                        "%s cannot be created in the target, since a type has its name.\nRun on the target:  %s"
                                .formatted(
                                        table.name(),
                                        ReplacedObjects.type(other.connection(), Sql.quote(table.name()))
                                                .sql()),
                        e);
            }
        }
    }

    private Table toHold(TargetTable found, Footprints footprints) throws SQLException {
        return InputCollations.restored(
                SignedColumns.asMade(
                        Tenancy.of(table)
                                .forDdl(table.withoutFills(
                                        change.columns().older().columns())),
                        found,
                        footprints),
                found,
                footprints);
    }

    private List<String> fittingStatements(Optional<TargetTable> found, Footprints footprints) throws SQLException {
        return found.isPresent()
                ? Alterations.plan(
                        session,
                        toHold(found.get(), footprints),
                        found.get(),
                        change.columns().loosened())
                : session.dialect()
                        .createTable(table, change.source(), !change.key().lacking());
    }
}

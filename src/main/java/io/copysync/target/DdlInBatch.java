package io.copysync.target;

import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs DDL in the open transaction, so that it commits or rolls back with the rows and their checkpoint. */
public final class DdlInBatch extends SchemaStrategy {
    private static final Logger LOG = LoggerFactory.getLogger(DdlInBatch.class);
    private static final String SCRATCH = "pg_temp.copysync_scratch";

    private final Stages stages;

    public DdlInBatch(TargetSession session) {
        super(session);
        this.stages = new StageTables(session);
    }

    @Override
    public void change(StateSession.Action ddl) throws SQLException {
        ddl.run();
    }

    @Override
    public void changeExclusively(@Nullable TableName table, StateSession.Action ddl) throws SQLException {
        session.locks().retrying(table, ddl);
    }

    @Override
    public void alter(String statement) throws SQLException {
        session.execute(statement);
    }

    @Override
    public void prepare(StateSession.Action work) {}

    @Override
    public <T> T redoing(StateSession.Work<T> work) throws SQLException {
        return work.run();
    }

    @Override
    public boolean rename(Rename rename, StateSession.Action follow) throws SQLException {
        List<String> statements = rename.statements(session);
        if (statements.isEmpty()) {
            return false;
        }
        changeExclusively(rename.table(), () -> run(statements));
        follow.run();
        return true;
    }

    @Override
    public Map<String, String> renamedAhead(TableName table) {
        return Map.of();
    }

    @Override
    public void renamesAreFinal() {}

    /**
     * ANALYZE computes expressions that no write does. That of a statistics object may fail for a row, and from PostgreSQL 17 on
     * that of an index fails if its function needs the search path. Neither is the rows' fault.
     */
    @Override
    public boolean analyze(String table) throws SQLException {
        Optional<SQLException> failure = session.transaction()
                .attempt(
                        () -> alter("ANALYZE " + table),
                        e -> SqlErrors.blamesData(e) || SqlErrors.state(e).matches("42883|42P01|42704"));
        failure.ifPresent(e -> LOG.warn("Cannot analyze {} in the target: {}", table, SqlErrors.describe(e)));
        return failure.isEmpty();
    }

    @Override
    public void analyzeBeforeCommit(String table) throws SQLException {
        analyze(table);
    }

    @Override
    public void analyzeAfterCommit(String table) {}

    @Override
    public <T> T withScratchTable(Connection reader, String definition, ScratchWork<T> work) throws SQLException {
        Sql.execute(reader, "CREATE TEMP TABLE " + SCRATCH + " " + definition);
        return work.run(reader, SCRATCH);
    }

    @Override
    public Stages stages() {
        return stages;
    }
}

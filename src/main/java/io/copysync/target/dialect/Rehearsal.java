package io.copysync.target.dialect;

import io.copysync.config.Settings;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.event.Finding;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Tries another engine's dialect on PostgreSQL. It has that engine's traits, batches and keys, but ordinary tables. */
final class Rehearsal extends BaseDialect {
    private static final Logger LOG = LoggerFactory.getLogger(Rehearsal.class);

    private final BaseDialect engine;

    Rehearsal(BaseDialect engine, Settings settings, Server server) {
        super(engine.name(), Set.of(), settings, server);
        this.engine = engine;
        LOG.warn(notice());
    }

    @Override
    public boolean has(Trait trait) {
        // Greenplum is rehearsed as its release 6, which has the fewest features.
        return engine.has(trait)
                || (trait == Trait.ROWS_STAY_IN_PARTITION && engine.name().equals("greenplum"));
    }

    @Override
    Batching batching(WriteMode mode) {
        return engine.batching(mode);
    }

    @Override
    public List<Finding> unusedSettings() {
        return engine.unusedSettings();
    }

    @Override
    public int rowsPerLoadCommit() {
        return engine.rowsPerLoadCommit();
    }

    @Override
    TableClauses define(Layout layout) {
        TableClauses definition = new TableClauses(layout.plain());
        definition.key = engine.define(layout).key;
        return definition;
    }

    @Override
    public List<Finding> inspect(Batching limits) {
        List<Finding> findings = new ArrayList<>(super.inspect(limits));
        findings.add(Finding.warning(notice(), "Remove target.dialect, unless this is a rehearsal."));
        return findings;
    }

    @Override
    List<Finding> hazards(Connection connection, StoredTable stored, TableClauses wanted) throws SQLException {
        // Triggers and foreign keys stand in the same catalogs on both.
        return engine instanceof YugabyteDialect ? engine.hazards(connection, stored, wanted) : List.of();
    }

    private String notice() {
        return "target.dialect is " + name() + ", but the target is plain PostgreSQL. It is written in that dialect's"
                + " way, and gets ordinary tables.";
    }
}

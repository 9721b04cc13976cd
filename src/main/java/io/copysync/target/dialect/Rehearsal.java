package io.copysync.target.dialect;

import io.copysync.config.Settings;
import io.copysync.config.StorageKeys.WriteMode;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Another engine's way of writing, on PostgreSQL: its traits, batches and keys, in tables that PostgreSQL can make. */
final class Rehearsal extends BaseDialect {
    private static final Logger LOG = LoggerFactory.getLogger(Rehearsal.class);

    private final BaseDialect engine;

    Rehearsal(BaseDialect engine, Settings settings, Server server) {
        super(engine.name(), Set.of(), settings, server);
        this.engine = engine;
        LOG.warn(
                "target.dialect is {}, but the target is plain PostgreSQL. It is written in that dialect's way, and"
                        + " gets ordinary tables.",
                engine.name());
    }

    @Override
    public boolean has(Trait trait) {
        return engine.has(trait);
    }

    @Override
    Batching batching(WriteMode mode) {
        return engine.batching(mode);
    }

    @Override
    public int rowsPerLoadCommit() {
        return engine.rowsPerLoadCommit();
    }

    @Override
    TableDefinition define(Layout layout) {
        TableDefinition definition = new TableDefinition(layout.plain());
        definition.key = engine.define(layout).key;
        return definition;
    }
}

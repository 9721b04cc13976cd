package io.copysync.target.dialect;

import io.copysync.config.Settings;
import java.util.Set;

/** PostgreSQL itself. Modes with small batches leave more free space in each page, which allows more HOT updates. */
final class PostgresDialect extends BaseDialect {
    /**
     * Around this size, COPY starts to save the server more time than its round trips cost on a fast network. With six columns
     * and two indexes, PostgreSQL 15 inserted 2,500 rows in 12 ms by array and 11 by COPY, and 5,000 in 26 and 21.
     */
    private static final int MAX_ARRAY_ROWS = 2_500;

    PostgresDialect(Settings settings, Server server) {
        super(
                "postgresql",
                Set.of(
                        Trait.TRANSACTIONAL_DDL,
                        Trait.CONCURRENT_COPY,
                        Trait.CHEAP_COMMITS,
                        Trait.ASYNCHRONOUS_COMMITS,
                        Trait.KEY_AFTER_LOAD,
                        Trait.INDEXES_AFTER_LOAD,
                        Trait.ADVISORY_LOCKS,
                        Trait.LZ4_COMPRESSION),
                settings,
                server);
    }

    @Override
    public boolean has(Trait trait) {
        return trait == Trait.ROW_HASH_INDEXES ? server.since(12) : super.has(trait);
    }

    /** Earlier releases cannot be told to keep a statement's plan. */
    @Override
    public int maxArrayRows() {
        return server.since(12) ? MAX_ARRAY_ROWS : 0;
    }

    @Override
    TableClauses define(Layout layout) {
        TableClauses definition = new TableClauses(layout);
        if (layout.accessMethod() == null || layout.accessMethod().equals("heap")) {
            definition.options = switch (layout.mode()) {
                case SINGLE -> layout.optionsOver("fillfactor=70", "autovacuum_vacuum_scale_factor=0.05");
                case NORMAL -> layout.optionsOver("fillfactor=90");
                case BULK -> layout.optionsOver("fillfactor=100", "autovacuum_vacuum_scale_factor=0.4");
            };
        }
        return definition;
    }
}

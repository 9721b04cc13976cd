package io.copysync.target.dialect;

import io.copysync.config.Settings;
import io.copysync.event.Finding;
import java.sql.Connection;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/** PostgreSQL with the Zedstore column store. Concurrent COPYs interleave their row ids, which compress badly. */
final class ZedstoreDialect extends BaseDialect {
    static final String LOSES_ROWS =
            "Zedstore can lose committed rows that follow a rolled-back insert, as after a rejected row or a crash.";
    static final String LOSES_ROWS_FIX =
            "Use it for experiments only, and mend such tables:  --set verify.interval=1h --set verify.repair=true";

    ZedstoreDialect(Settings settings, Server server) {
        super("zedstore", Set.of(Trait.TRANSACTIONAL_DDL, Trait.ADVISORY_LOCKS), settings, server);
    }

    @Override
    TableClauses define(Layout layout) {
        TableClauses definition = new TableClauses(layout);
        definition.accessMethod = Objects.toString(layout.accessMethod(), "zedstore");
        definition.options = switch (layout.mode()) {
            case SINGLE -> layout.optionsOver("autovacuum_vacuum_scale_factor=0.05");
            case NORMAL -> layout.optionsOver();
            case BULK -> layout.optionsOver("autovacuum_vacuum_scale_factor=0.4");
        };
        return definition;
    }

    /**
     * An insert reserves row ids and gives the unused ones back. If it is rolled back, Zedstore later kills its whole
     * reservation, with the rows that have been given those ids since.
     */
    @Override
    public List<Finding> inspect(Batching limits) {
        List<Finding> findings = new ArrayList<>(super.inspect(limits));
        findings.add(Finding.warning(LOSES_ROWS, LOSES_ROWS_FIX));
        return findings;
    }

    /** Zedstore cannot build a unique index here: it counts the rows that the transaction has deleted as duplicates. */
    @Override
    TableClauses.Key strongestKey(Connection connection, Layout layout) {
        return TableClauses.Key.INDEX;
    }
}

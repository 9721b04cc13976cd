package io.copysync.migrate;

import static java.util.stream.Collectors.toSet;

import io.copysync.event.TableName;
import io.copysync.shape.TablePlan;
import io.copysync.target.TargetSession;
import io.copysync.target.footprint.Footprint;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Tells which of the target's tables someone else has made, such as the application's own migrations. */
final class ReadyTables {
    private ReadyTables() {}

    /** Works in the session's transaction. A table that has got objects from this sync goes on getting them. */
    static Set<TableName> among(TargetSession session, List<TablePlan> plans) throws SQLException {
        Set<TableName> ready = new HashSet<>();
        Set<TableName> names = plans.stream().map(plan -> plan.target().name()).collect(toSet());
        Footprints footprints = new Footprints(session, session.state());
        session.catalog().withPrefetched(names, () -> {
            for (TableName name : names) {
                Optional<TargetTable> found = session.table(name);
                if (found.isPresent()
                        && footprints.in(found.get()).filter(Footprint::made).isEmpty()) {
                    ready.add(name);
                }
            }
        });
        if (session.state().exists(session.connection())) {
            new ObjectLedger(session).entries().values().forEach(entry -> ready.remove(entry.table()));
        }
        return ready;
    }
}

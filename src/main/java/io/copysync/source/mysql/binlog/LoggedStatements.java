package io.copysync.source.mysql.binlog;

import io.copysync.event.TableName;
import io.copysync.source.mysql.catalog.StoredPrograms;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.server.ServerSettings;
import io.copysync.source.mysql.sql.Effect;
import java.util.Collection;
import java.util.function.Predicate;

/** Decides what follows from a change that a session logged as a statement, so that the binlog lacks its rows. */
final class LoggedStatements {
    private final StoredPrograms programs;
    private final Collection<BinlogTable> tables;
    private final ForeignKeyActions actions;

    LoggedStatements(StoredPrograms programs, Collection<BinlogTable> tables, ForeignKeyActions actions) {
        this.programs = programs;
        this.tables = tables;
        this.actions = actions;
    }

    void define(Effect.ProgramDefined program) {
        programs.add(program);
    }

    /**
     * Passes a statement that cannot have reached a synced table. One that may have reached it leads to a copy. One that
     * surely wrote to it stops the sync, because its session would go on doing so and no copy would stay right.
     */
    void check(Effect.Written statement, BinlogPosition commit) {
        for (BinlogTable table : tables) {
            if (statement.certain()
                    && table.drain == null
                    && table.takes(commit)
                    && statement.targets().stream().anyMatch(name -> table.wasNamed(name, commit))) {
                throw ServerSettings.unreadable(
                        "A change to " + table.definition().name() + " before " + commit
                                + " was logged as a statement.",
                        "binlog_format",
                        "ROW");
            }
        }
        Predicate<TableName> reached = programs.reach(statement);
        for (BinlogTable table : tables) {
            if (table.names().stream().anyMatch(reached)) {
                if (table.takes(commit)) {
                    table.cannotApply("a change that was logged as a statement may have reached it");
                }
                actions.unknown(table.definition().name(), commit);
            }
        }
    }
}

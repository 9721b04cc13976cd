package io.copysync.admin;

import io.copysync.SettingsException;
import io.copysync.config.Glob;
import io.copysync.config.Settings;
import io.copysync.event.TableShare;
import io.copysync.ledger.SurveyScreen;
import io.copysync.state.StateTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.Resources;
import io.copysync.target.Target;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.List;

/** Asks for tables to be copied again, and returns when they have been: by a running sync, or else by this process. */
public final class Resync {

    private static final String DOING = "Cannot ask for the copy in the target";

    private final Settings settings;
    private final Resources resources;
    private final CatchUp catchUp;

    public Resync(Settings settings, Resources resources) {
        this.settings = settings;
        this.resources = resources;
        this.catchUp = new CatchUp(settings, resources);
    }

    /** Copies the tables whose source names fit the patterns, or all if there are none. */
    public void run(List<String> patterns) {
        ask(store -> request(store, patterns));
    }

    /** Copies just the tables with these names in the target. */
    public void runFor(List<TableShare> tables) {
        ask(store -> {
            for (TableShare table : tables) {
                store.request(StateTable.key(table), true);
            }
        });
    }

    private interface Request {
        void storeIn(TableStateStore store) throws SQLException;
    }

    private void ask(Request request) {
        try (Target target = Target.open(settings, resources);
                TargetSession session = target.session()) {
            TableStateStore store = new TableStateStore(session);
            store.refuseUnknownName();
            SurveyScreen.requireRulesBeforeSurvey(session, settings);
            session.run(DOING, () -> request.storeIn(store));
        }
        catchUp.run(
                session -> session.call(DOING, new TableStateStore(session)::isSettled),
                "Waiting for the running sync to copy the tables. It goes on if this command is stopped.");
    }

    public void stop() {
        catchUp.stop();
    }

    private static void request(TableStateStore store, List<String> patterns) throws SQLException {
        if (patterns.isEmpty()) {
            store.request(TableStateStore.ALL, true);
        }
        List<TableState> tables = store.tables().values().stream()
                .filter(table -> !table.isGone())
                .toList();
        for (String pattern : patterns) {
            List<TableState> named = tables.stream()
                    .filter(table -> Glob.matches(pattern, table.source()))
                    .toList();
            if (named.isEmpty()) {
                throw new SettingsException(
                        "This sync has no table " + pattern + ".\nSee its tables:  copysync status");
            }
            for (TableState table : named) {
                store.request(StateTable.key(table.target()), true);
            }
        }
    }
}

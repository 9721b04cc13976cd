package io.copysync.sync.survey;

import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.state.TableClaims;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetCheck;
import io.copysync.target.TargetSession;
import io.copysync.target.remask.Remasking;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.tables.TargetTables;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** What must hold before the target is touched. It is checked at the first start, and again at every survey. */
public final class SurveyChecks {
    private final Settings settings;
    private final ShapeRules rules;
    private final TargetSession session;
    private final TableStateStore store;
    private final RuleAdmission admission;
    private final GeneratedLocale locale;
    private final GeneratedLocale fittedLocale;
    private final Consumer<Finding> warn;

    public SurveyChecks(
            Settings settings,
            ShapeRules rules,
            TargetSession session,
            RuleAdmission admission,
            Consumer<Finding> warn) {
        this.admission = admission;
        this.settings = settings;
        this.rules = rules;
        this.session = session;
        this.store = new TableStateStore(session);
        this.locale = GeneratedLocale.foreseeing(session);
        this.fittedLocale = GeneratedLocale.confirming(session);
        this.warn = warn;
    }

    /** Stops on the source's blocking findings, and logs its warnings. */
    public void admitSource(List<Finding> findings) {
        Finding.refuse(findings, NeedsAttentionException::new);
        findings.forEach(warn);
    }

    /** Refuses a first start before there is a slot, which would keep log for a sync that does not run. */
    void admitFirstStart(LiveSource.Survey described) {
        LiveSource.Survey catalog = admission.admitFirst(described);
        if (settings.find(Keys.SOURCE_PUBLICATION).isEmpty()
                && !catalog.pending().isEmpty()) {
            throw new NeedsAttentionException(
                    String.join("\n\n", catalog.pending().values()));
        }
        if (catalog.tables().isEmpty()) {
            warn.accept(Finding.warning(
                    "The source has no table to sync yet.", "If it should, check its database and tables.include."));
        }
        Map<TableShare, TableState> states =
                session.call(TableStateStore.READING, () -> store.exists() ? store.tables() : Map.of());
        Remasking masks = new TargetTables(session).masks();
        Set<TableName> present = session.call("Cannot read the target's tables", session.catalog()::relations);
        for (TablePlan plan : admit(catalog, states)) {
            Table table = plan.target();
            session.run("Cannot read " + table.name() + " in the target", () -> {
                masks.requireAgreement(plan);
                Optional<TargetTable> found =
                        present.contains(table.name()) ? session.table(table.name()) : Optional.empty();
                if (found.isPresent() && !states.containsKey(table.share())) {
                    TableAdoption.decide(session, table, found.get(), settings);
                }
            });
        }
    }

    /** Returns the plan of each surveyed table, in the survey's order, or throws why the sync must stop. */
    public List<TablePlan> admit(LiveSource.Survey catalog, Map<TableShare, TableState> states) {
        List<Table> tables = catalog.tables().stream().map(SourceTable::table).toList();
        List<TablePlan> plans = rules.mapAll(tables, session.catalog()::baseTypes);
        List<TableName> names = plans.stream().map(plan -> plan.target().name()).toList();
        List<Table> added = plans.stream()
                .map(TablePlan::target)
                .filter(table -> !states.containsKey(table.share())
                        || states.get(table.share()).id().isEmpty())
                .toList();
        List<TableShare> newNames = added.stream().map(Table::share).toList();
        if (!newNames.isEmpty()) {
            refuseLoop(added.stream().map(Table::name).toList());
            session.run(
                    TableStateStore.READING,
                    () -> new TableClaims(session.state()).refuseIfShared(session.connection(), newNames, "a copy"));
        }
        if (session.target().firingUnasked()) {
            session.run(
                    "Cannot read the target's triggers", () -> TargetCheck.refuseTriggers(session, Set.copyOf(names)));
        }
        locale.admit(plans);
        return plans;
    }

    /** Stops on what shows only once the target's tables have been fitted. */
    public void admitFitted(List<TablePlan> plans) {
        fittedLocale.admit(plans);
        PartitionExpressions.admit(session, plans);
    }

    /** A sync that read its own writes would multiply the source's rows. */
    private void refuseLoop(List<TableName> written) {
        ServerUrl url = settings.find(Keys.SOURCE_URL).orElse(null);
        Optional<TableName> alsoRead =
                written.stream().filter(rules::wouldInclude).findFirst();
        if (url == null || !url.isPostgres() || alsoRead.isEmpty()) {
            return;
        }
        String database = "SELECT extract(epoch FROM pg_postmaster_start_time()) || current_database()";
        try (Connection connection = Connections.open(url)) {
            if (Sql.text(connection, database)
                    .equals(session.call(TableStateStore.READING, () -> Sql.text(session.connection(), database)))) {
                throw new SettingsException(
                        "Source and target are one database, so " + alsoRead.get()
                                + " would be both read and written.\nCorrect a URL, or rename the schema and exclude its new name.");
            }
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot connect to the source " + url, e);
        }
    }
}

package io.copysync.sync.survey;

import io.copysync.SettingsException;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.filter.FilteredSnapshot;
import io.copysync.ledger.SurveyScreen;
import io.copysync.shape.RuleCheck;
import io.copysync.shape.ShapeRules;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.target.TargetSession;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Decides, for each survey of one run, which tables the sync's rules let in. */
public final class RuleAdmission {
    private final TargetSession session;
    private final ShapeRules rules;
    private final LiveSource source;
    private final SurveyScreen screen;
    private final Consumer<Finding> warn;

    /** Stops if the settings lack a rule that the sync has run with. The session must hold the sync's name. */
    public RuleAdmission(TargetSession session, ShapeRules rules, LiveSource source, Consumer<Finding> warn) {
        this.session = session;
        this.rules = rules;
        this.source = source;
        this.warn = warn;
        this.screen = SurveyScreen.read(session, session.settings())
                .adoptRules(session.target().hooks().patterns());
    }

    /** Refuses the rules that do not fit a source which has not been synced yet. It stores nothing. */
    LiveSource.Survey admitFirst(LiveSource.Survey survey) {
        return check(screen.screen(source::outlines, survey, Map.of()));
    }

    /** Returns the survey with the tables made pending that must wait for a rule, or that a rule cannot fit. */
    public LiveSource.Survey admit(LiveSource.Survey survey, LiveSource.Stored stored) {
        return check(withoutUnfit(screen.screen(source::outlines, survey, stored.tables()), stored));
    }

    /** Stores the rules. Call it once they have passed all checks, and before a row is written under them. */
    public void save() {
        screen.save();
    }

    private LiveSource.Survey check(LiveSource.Survey survey) {
        List<Table> tables = survey.tables().stream().map(SourceTable::table).toList();
        FilteredSnapshot.check(session.target(), tables);
        List<Finding> findings = new RuleCheck(session.settings(), rules, screen.matchedRules()).checkCatalog(tables);
        RuleCheck.refuseProblems(findings);
        findings.forEach(warn);
        screen.warnings().forEach(warn);
        return survey;
    }

    /** A rule with a {@code *} may meet a new table that it does not fit, which is no reason to stop the others. */
    private LiveSource.Survey withoutUnfit(LiveSource.Survey survey, LiveSource.Stored stored) {
        Set<TableName> synced =
                stored.tables().values().stream().map(LiveSource.Known::name).collect(Collectors.toSet());
        return survey.holdingBack(table -> stored.tables().containsKey(table.id())
                        || synced.contains(table.table().name())
                ? Optional.empty()
                : misfit(table.table()));
    }

    private Optional<String> misfit(Table table) {
        try {
            rules.map(table, session.catalog()::baseTypes);
            FilteredSnapshot.check(session.target(), List.of(table));
            return Optional.empty();
        } catch (SettingsException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }
}

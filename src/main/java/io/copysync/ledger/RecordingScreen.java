package io.copysync.ledger;

import io.copysync.config.Keys;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.ledger.stored.RuleLedger;
import io.copysync.shape.RuleCheck;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.changelog.record.RecordingRules;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.upgrade.LedgerUpgrade;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies and guards a recording's exclusions and masks. Filters, and the rules that rename or convert, apply when it is replayed. */
public final class RecordingScreen implements RecordingRules {
    private static final Logger LOG = LoggerFactory.getLogger(RecordingScreen.class);

    private final Settings settings;
    private final Settings hiding;
    private final ShapeRules sourceRules;
    private final ShapeRules exclusions;
    private final Map<TableName, TablePlan> plans = new HashMap<>();
    private boolean warned;

    /** Takes the rules with which the source is opened, since those learn the names of all its tables. */
    public RecordingScreen(Settings settings, ShapeRules sourceRules) {
        this.settings = settings;
        this.sourceRules = sourceRules;
        this.hiding = settings.only(List.of(
                Keys.INCLUDE,
                Keys.EXCLUDE,
                Keys.EXCLUDE_COLUMNS,
                PrivacyKeys.INCLUDE_COLUMNS,
                PrivacyKeys.MASK,
                PrivacyKeys.SECRET));
        this.exclusions = new ShapeRules(hiding);
    }

    @Override
    public boolean includes(TableName table, String column) {
        return exclusions.includes(table, column);
    }

    @Override
    public Table map(Table table) {
        return plan(table).target();
    }

    @Override
    public Change map(Change change) {
        return plan(change.table()).map(change);
    }

    @Override
    public Map<String, String> masks(Table table) {
        return plan(table).rules().conversions();
    }

    @Override
    public LiveSource.Survey screen(
            LiveSource source,
            LiveSource.Survey survey,
            LiveSource.Stored stored,
            List<Layout> layouts,
            BiConsumer<String, @Nullable String> remember) {
        RuleLedger ledger = new RuleLedger(stored.notes());
        if (!ledger.isKept()) {
            LedgerUpgrade.fill(ledger, layouts, survey);
        }
        SurveyScreen screen = new SurveyScreen(hiding, ledger, guard -> guard.save(remember)).adoptRules(null);
        LiveSource.Survey screened = screen.screen(source::outlines, survey, stored.tables());
        List<Finding> findings = new RuleCheck(settings, sourceRules, screen.matchedRules())
                .checkCatalog(screened.tables().stream().map(SourceTable::table).toList());
        RuleCheck.refuseProblems(findings);
        if (!warned) {
            findings.forEach(finding -> LOG.warn("{}", finding.text()));
            warned = true;
        }
        screen.save();
        ledger.keep(remember);
        return screened;
    }

    private TablePlan plan(Table table) {
        return plans.compute(
                table.name(),
                (name, known) -> known != null && known.source().equals(table) ? known : exclusions.map(table));
    }
}

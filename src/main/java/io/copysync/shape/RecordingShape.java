package io.copysync.shape;

import io.copysync.config.Keys;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.changelog.record.RecordingRules;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Applies exclusions and masks to a recording. Filters, and the rules that rename or convert, apply when the log is replayed. */
public final class RecordingShape implements RecordingRules {
    private static final Logger LOG = LoggerFactory.getLogger(RecordingShape.class);

    private final RuleCheck check;
    private final ShapeRules exclusions;
    private final Map<TableName, TablePlan> plans = new HashMap<>();

    /** Takes the rules with which the source is opened, since those learn the names of all its tables. */
    public RecordingShape(Settings settings, ShapeRules sourceRules) {
        this.check = new RuleCheck(settings, sourceRules, Set.of());
        this.exclusions = new ShapeRules(settings.only(
                List.of(Keys.EXCLUDE_COLUMNS, PrivacyKeys.INCLUDE_COLUMNS, PrivacyKeys.MASK, PrivacyKeys.SECRET)));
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
    public void refuseUnmasking(TableName oldName, TableName name, Map<String, String> renamedColumns) {
        exclusions.masks().refuseUnmasking(oldName, name);
        renamedColumns.forEach((from, to) -> exclusions.masks().refuseUnmasking(oldName, from, name, to));
    }

    @Override
    public void check(List<Table> tables) {
        List<Finding> findings = check.checkCatalog(tables);
        RuleCheck.refuseProblems(findings);
        findings.forEach(finding -> LOG.warn("{}", finding.text()));
    }

    private TablePlan plan(Table table) {
        return plans.compute(
                table.name(),
                (name, known) -> known != null && known.source().equals(table) ? known : exclusions.map(table));
    }
}

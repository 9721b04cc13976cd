package io.copysync.migrate.mysql;

import io.copysync.event.Finding;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Sql;
import io.copysync.shape.TablePlan;
import io.copysync.source.mysql.sql.ColumnKind;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** Collects what ignores letter case in the source but will not in the target, and sums it up in two warnings. */
final class LetterCase {
    private final List<String> columns = new ArrayList<>();
    private final List<String> keys = new ArrayList<>();
    private final Set<String> statements = new LinkedHashSet<>();

    static boolean isLostIn(SyncedColumn column) {
        return column.ignoresCase()
                && column.isTextInTarget()
                && column.kind() != ColumnKind.ENUM
                && column.kind() != ColumnKind.SET;
    }

    void addColumn(SyncedColumn column) {
        columns.add(column.table().source().name().name() + "." + column.name());
    }

    /** Takes the parts of an index that would keep the key as it is in the source. */
    void addKey(TablePlan table, String name, List<String> parts) {
        keys.add(name + " of " + table.source().name().name());
        statements.add("CREATE UNIQUE INDEX ON %s (%s);"
                .formatted(Sql.quote(table.target().name()), String.join(", ", parts)));
    }

    List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        if (!keys.isEmpty()) {
            findings.add(Finding.warning(
                    "These unique keys ignore letter case in the source, but the target will take both 'Ann' and 'ann': "
                            + Quantities.names(keys) + ".",
                    "To keep one as it is, once its table exists, run on the target:  "
                            + String.join("\n  ", statements)));
        }
        if (!columns.isEmpty()) {
            findings.add(Finding.warning(
                    "These columns ignore letter case in the source, but not in the target: "
                            + Quantities.names(columns) + ".",
                    "Where a search relies on that, use lower(column), ILIKE or the type citext."));
        }
        return findings;
    }
}

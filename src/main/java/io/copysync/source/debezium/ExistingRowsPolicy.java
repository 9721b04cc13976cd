package io.copysync.source.debezium;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.infer.LogTable;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Applies {@code snapshot.existing-rows} to a connector's snapshot: rows that a target table already holds stop the sync, are removed, or are kept. */
final class ExistingRowsPolicy {
    private static final Pattern QUOTED = Pattern.compile("\"((?:[^\"]|\"\")*+)\"");
    private static final String ADOPTED = "debezium.table.1:";

    private final LogIntake intake;
    private final Keys.ExistingRows policy;
    private final Predicate<TableName> holdsRows;
    private final Set<String> adopted = new TreeSet<>();
    private final Set<LogTable> met = new HashSet<>();
    private final Set<LogTable> inSnapshot = new HashSet<>();

    ExistingRowsPolicy(LogIntake intake, Keys.ExistingRows policy, Predicate<TableName> holdsRows) {
        this.intake = intake;
        this.policy = policy;
        this.holdsRows = holdsRows;
        intake.notes().keySet().stream()
                .filter(key -> key.startsWith(ADOPTED))
                .forEach(key -> adopted.add(key.substring(ADOPTED.length())));
    }

    /**
     * Called before each change.
     *
     * @param whole whether it belongs to a snapshot of all of the table's rows
     */
    void before(LogTable table, boolean whole) {
        if (table.skipping()) {
            return;
        }
        if (met.add(table) && adopted.add(Sql.quote(table.name()))) {
            if (policy == Keys.ExistingRows.STOP && holdsRows.test(table.name())) {
                throw new NeedsAttentionException(
                        "The target's table for " + table.name() + " holds rows that this"
                                + " sync did not put there.\nSet snapshot.existing-rows to replace, or to keep, which merges by key.");
            }
            intake.remember(ADOPTED + Sql.quote(table.name()), "");
        }
        if (whole && inSnapshot.add(table) && policy != Keys.ExistingRows.KEEP) {
            table.truncate();
        }
    }

    /**
     * Stops at known tables that hold rows and had none in the snapshot. An empty table cannot be told from one that the
     * snapshot left out, so their rows may be neither kept nor removed.
     */
    void endSnapshot() {
        if (inSnapshot.isEmpty()) {
            return;
        }
        Set<String> silent = new TreeSet<>(adopted);
        inSnapshot.forEach(table -> silent.remove(Sql.quote(table.name())));
        inSnapshot.clear();
        if (policy == Keys.ExistingRows.KEEP) {
            return;
        }
        String doubtful = silent.stream()
                .map(ExistingRowsPolicy::unquote)
                .filter(intake::includes)
                .filter(holdsRows)
                .map(TableName::toString)
                .collect(joining(","));
        if (!doubtful.isEmpty()) {
            throw new NeedsAttentionException("""
                    The connector's new snapshot had no row of %s, and the target has some.
                    If such a table is empty in the source, empty it in the target.
                    If the connector no longer reads it:  --set tables.exclude=%1$s
                    To let snapshots remove no rows:  --set snapshot.existing-rows=keep""".formatted(doubtful));
        }
    }

    private static TableName unquote(String quoted) {
        List<String> parts = QUOTED.matcher(quoted)
                .results()
                .map(part -> part.group(1).replace("\"\"", "\""))
                .toList();
        return new TableName(parts.get(0), parts.get(1));
    }
}

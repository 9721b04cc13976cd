package io.copysync.source.changelog.infer;

import io.copysync.config.ReplayKeys.Format;
import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.infer.LogColumn.Made;
import io.copysync.source.changelog.json.BadRecord;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the target has for one table of a log, and how the log's drops and renames reach it. The writer runs behind the
 * reader, so this also remembers what was sent and may not show in the target's catalog yet.
 */
final class TargetCounterpart {
    private final LogTables log;

    /** Per column that may be added later, the value that the rows before it get. */
    private final Map<String, Optional<Object>> fills = new HashMap<>();

    /** Names that a rename has freed. */
    private final Set<String> vacated = new HashSet<>();

    /** Columns that were sent to the target and then dropped in the source. */
    private final Set<String> droppedAfterUse = new HashSet<>();

    private TableName name;
    private TableNote note;
    private List<String> primaryKey = List.of();

    /** Whether the table was there before this log could create it; null until the target has been asked. */
    private @Nullable Boolean existedBefore;

    private boolean sent;
    private boolean defersKey;

    TargetCounterpart(LogTables log, TableName name) {
        this.log = log;
        this.name = name;
        this.note = log.note(name);
    }

    /** Asks the target about the table, and about each column once, before this log could have added it. */
    void lookUp(LogColumns columns) {
        if (columns.changed) {
            columns.all().forEach(column -> column.findRule(name, log.intake));
        }
        if (existedBefore != null && (!columns.changed || columns.all().stream().allMatch(column -> column.lookedUp))) {
            return;
        }
        Optional<LogIntake.Existing> existing = log.intake.existing(name, columns.names());
        if (existedBefore == null) {
            existedBefore = existing.isPresent();
            note = existedBefore ? note : new TableNote();
        }
        defersKey = existing.filter(LogIntake.Existing::deferrable).isPresent();
        // A deferrable key does not identify a row within a transaction. wal2json's own identity does.
        primaryKey = defersKey && log.encodings.format() == Format.WAL2JSON
                ? List.of()
                : existing.map(LogIntake.Existing::key).orElse(List.of());
        Map<String, String> types = existing.map(LogIntake.Existing::types).orElse(Map.of());
        columns.all().stream()
                .filter(column -> !column.lookedUp)
                .forEach(column -> match(column, types.get(column.name)));
    }

    /** Whether the target has the table, or will have once it has caught up. Call {@link #lookUp} first. */
    boolean exists() {
        return sent || Boolean.TRUE.equals(existedBefore);
    }

    boolean isNew() {
        return Boolean.FALSE.equals(existedBefore);
    }

    boolean defersKey() {
        return defersKey;
    }

    List<String> primaryKey() {
        return primaryKey;
    }

    /** The key that an earlier replay learned after it had made the table without one. */
    List<String> adoptedKey() {
        return note.key;
    }

    void adoptKey(List<String> key) {
        note.key = key;
    }

    void fill(String column, @Nullable Object value) {
        fills.putIfAbsent(column, Optional.ofNullable(value));
    }

    /** The table's shape as the target has it. */
    Table shape() {
        return log.intake.existing(name, List.of()).orElseThrow().asTable(name);
    }

    /** Notes a shape that is about to be sent. If the source dropped the table before, its old rows are removed now. */
    void adopt(RowShape shape) {
        sent = true;
        for (LogColumn column : shape.columns()) {
            Made making = column.making();
            if (making != null) {
                note.columns.put(column.name, making);
            }
        }
        if (note.dropped) {
            note.dropped = false;
            log.send(new Change.Truncate(shape.table()));
        }
        log.store(name, note);
    }

    void drop() {
        note.dropped = true;
        note.key = List.of();
        log.store(name, note);
    }

    /** Forgets a dropped column's default. This also holds for a drop that an earlier replay has applied. */
    void forgetColumn(String column, boolean wasSent) {
        fills.remove(column);
        if (wasSent) {
            droppedAfterUse.add(column);
        }
    }

    void dropColumn(String column) {
        note.columns.put(column, Made.DROPPED);
        storeAndFlush();
    }

    void renameColumn(String from, String to, boolean wasSent) {
        Map<String, String> present = log.intake
                .existing(name, List.of(from, to))
                .map(LogIntake.Existing::types)
                .orElse(Map.of());
        if (present.containsKey(from) || wasSent) {
            if (present.containsKey(to) && !vacated.contains(to) && !from.equalsIgnoreCase(to)) {
                throw new BadRecord("the source renames the column " + from + " of " + name + " to " + to
                        + ", and the target has both. Drop or rename its " + to + ", and replay again.");
            }
            log.intake.renameColumn(name, from, to);
            vacated.add(from);
            vacated.remove(to);
        }
        Made made = note.columns.remove(from);
        note.columns.compute(to, (same, old) -> made);
        storeAndFlush();
    }

    void renameKeyColumn(String from, String to) {
        primaryKey = TableKey.renamed(primaryKey, from, to);
    }

    /** Renames the target's table, and tells the counterpart of its old name that there is none now. */
    void renameTo(TableName newName, TargetCounterpart left) {
        left.existedBefore = false;
        left.note = new TableNote();
        log.intake.renameTable(name, newName);
        log.store(name, left.note);
        name = newName;
        storeAndFlush();
    }

    /** Becomes the counterpart of another name without changing the target, which must then be asked again. */
    void switchTo(TargetCounterpart other) {
        name = other.name;
        note = other.note;
        existedBefore = null;
        sent = false;
    }

    private void match(LogColumn column, @Nullable String targetType) {
        Made made = note.columns.get(column.name);
        if (made == Made.DROPPED && (targetType != null || droppedAfterUse.contains(column.name)) && !note.dropped) {
            throw new BadRecord("the source dropped the column " + column.name + " of " + name
                    + " and has added another of that name. Drop the target's old one, and replay again.");
        }
        column.foundInTarget(targetType, made == Made.DROPPED ? null : made);
        if (exists()) {
            column.fill = fills.getOrDefault(column.name, Optional.empty()).orElse(null);
        }
    }

    private void storeAndFlush() {
        log.store(name, note);
        log.requestFlush();
    }
}

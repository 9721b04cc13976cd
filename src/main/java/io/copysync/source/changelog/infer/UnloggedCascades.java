package io.copysync.source.changelog.infer;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.event.Change;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.support.StoredFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * Stops at a change that sets off a foreign key's action in MySQL, which leaves what that did out of its log. The keys are
 * those that the log's DDL has shown, in this replay or an earlier one.
 */
final class UnloggedCascades {
    private static final String NOTE = "replay.cascade:";
    private static final StoredFormat<Children> FORMAT = StoredFormat.of(Children.class, 1);

    record Children(List<TableName> tables) {}

    private final LogTables log;
    private boolean any;

    UnloggedCascades(LogTables log, Set<String> noteKeys) {
        this.log = log;
        this.any = noteKeys.stream().anyMatch(key -> key.startsWith(NOTE));
    }

    void add(TableName parent, boolean onDelete, TableName child) {
        String key = key(parent, onDelete);
        List<TableName> children = new ArrayList<>(children(key));
        if (!children.contains(child)) {
            children.add(child);
            log.remember(key, FORMAT.write(new Children(children)));
        }
        any = true;
    }

    /** With {@code target.fire-triggers}, the target's own foreign keys make up for what the log lacks. */
    void check(Change change) {
        if (!any || log.settings().get(Keys.FIRE_TRIGGERS)) {
            return;
        }
        boolean deletes = change instanceof Change.Delete;
        if (!deletes && !(change instanceof Change.Update update && update.before() != null)) {
            return;
        }
        TableName parent = change.table().name();
        for (TableName child : children(key(parent, deletes))) {
            if (log.intake.includes(child) && log.table(child).exists()) {
                throw new NeedsAttentionException("""
                        A change to %s sets off a foreign key's action on %s, whose effects MySQL before 9.6 does not log.
                        Create that foreign key in the target, unless the log has its effects, and then:  --set target.fire-triggers=true""".formatted(parent, child));
            }
        }
    }

    private List<TableName> children(String key) {
        return log.note(key)
                .map(text -> FORMAT.read(text, "The note " + key).tables())
                .orElse(List.of());
    }

    private static String key(TableName parent, boolean onDelete) {
        return NOTE + (onDelete ? "delete:" : "update:") + Sql.quote(parent);
    }
}

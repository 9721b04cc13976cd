package io.copysync.source.changelog.record;

import static io.copysync.source.changelog.record.RecordedJson.object;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.copysync.event.Change;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.changelog.json.Fields;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows a source's tables in a recorded log: their shapes and names, and from which position each is streamed. */
final class RecordedTables {
    private static final Logger LOG = LoggerFactory.getLogger(RecordedTables.class);
    private static final String TABLE = "table/";

    private static final String LAYOUT = "layout/";
    private static final String COPIED = "copied/";

    private final RecordingFile file;
    private final RecordingWriter writer;
    private final RecordingRules rules;

    RecordedTables(RecordingFile file, RecordingWriter writer, RecordingRules rules) {
        this.file = file;
        this.writer = writer;
        this.rules = rules;
    }

    /** The tables that the log has, by their ids in the source. */
    Map<String, LiveSource.Known> known() {
        Map<String, LiveSource.Known> known = new HashMap<>();
        file.state(TABLE).forEach((id, stored) -> {
            Map<String, ?> fields = Fields.asObject(stored);
            known.put(
                    id,
                    new LiveSource.Known(
                            RecordedJson.name(fields, "name"),
                            Fields.text(fields, "fingerprint"),
                            Fields.optionalText(fields, "position")));
        });
        return known;
    }

    /** What the log has of each of its tables. */
    List<RecordingRules.Layout> layouts() {
        Map<String, Object> layouts = file.state(LAYOUT);
        List<RecordingRules.Layout> found = new ArrayList<>();
        known().forEach((id, table) -> {
            Map<String, ?> layout =
                    requireNonNullElse(Fields.optionalObject(layouts, Sql.quote(table.name())), Map.of());
            Map<String, ?> masks = requireNonNullElse(Fields.optionalObject(layout, "masks"), Map.of());
            found.add(new RecordingRules.Layout(
                    id,
                    table.name(),
                    Fields.texts(layout, "columns"),
                    masks.keySet(),
                    Fields.texts(layout, "lacking")));
        });
        return found;
    }

    /** Writes what differs from the last survey, and returns the tables that need a copy. The caller commits. */
    List<SourceTable> follow(List<SourceTable> tables) {
        Map<String, LiveSource.Known> known = known();
        Map<String, Object> layouts = file.state(LAYOUT);
        List<SourceTable> toCopy = new ArrayList<>();
        for (SourceTable table : tables) {
            LiveSource.Known before = known.remove(table.id());
            boolean exact = reshape(table, before, layouts) && table.copyAgain() == null;
            String position = before != null && exact ? before.position() : null;
            LiveSource.Known now = new LiveSource.Known(table.table().name(), table.fingerprint(), position);
            if (!now.equals(before)) {
                store(table.id(), now);
            }
            if (position == null) {
                toCopy.add(table);
            }
        }
        known.keySet().forEach(gone -> file.store(TABLE + gone, null));
        return toCopy;
    }

    /** Writes a table's rows in place of those that the log has given it so far. The caller commits. */
    void copy(SourceTable source, Snapshot snapshot, Runnable afterRow) {
        Table table = source.table();
        LOG.info("Copying {}", table.name());
        String copied = COPIED + Sql.quote(table.name());
        if (file.state(copied).containsKey("")) {
            writer.change(new Change.Truncate(table));
        }
        for (Snapshot.Part part : snapshot.split(source, table.columnNames(), false, 1)) {
            part.read(row -> {
                writer.change(new Change.Insert(table, row));
                afterRow.run();
            });
        }
        file.store(copied, true);
        store(source.id(), new LiveSource.Known(table.name(), source.fingerprint(), snapshot.position()));
    }

    void needsCopy(String id) {
        LiveSource.Known table = requireNonNull(known().get(id));
        store(id, new LiveSource.Known(table.name(), table.fingerprint(), null));
    }

    /**
     * Writes a table's new name and shape, and returns whether a target's rows are still right without a new copy.
     *
     * <p>A target keeps dropped tables and columns, so its rows are stale if the source reuses such a name. To notice that, the stored layout lists under "lacking" each column whose values the log has not kept up to date.
     */
    private boolean reshape(SourceTable source, LiveSource.@Nullable Known before, Map<String, Object> layouts) {
        TableName name = source.table().name();
        String key = Sql.quote(name);
        boolean renamed = before != null && !before.name().equals(name);
        boolean exact = !(renamed && layouts.containsKey(key));
        if (before != null && renamed && exact) {
            writer.renameTable(before.name(), name);
            layouts.put(key, Objects.requireNonNullElse(layouts.remove(Sql.quote(before.name())), Map.of()));
            file.store(LAYOUT + Sql.quote(before.name()), null);
            file.store(COPIED + key, true);
        }
        Map<String, ?> old = Objects.requireNonNullElse(Fields.optionalObject(layouts, key), Map.of());
        Table table = rules.map(source.table());
        Set<String> present = new HashSet<>(Fields.texts(old, "columns"));
        Set<String> lacking = new TreeSet<>(Fields.texts(old, "lacking"));
        List<String> oldKey = new ArrayList<>(Fields.texts(old, "key"));
        for (Map.Entry<String, String> rename : source.renamedColumns().entrySet()) {
            String from = rename.getKey();
            String to = rename.getValue();
            if (exact && present.contains(from) && !lacking.contains(to) && present.add(to)) {
                writer.renameColumn(name, from, to);
                present.remove(from);
                Collections.replaceAll(oldKey, from, to);
            } else {
                exact &= !rules.includes(name, to);
            }
        }
        exact &= oldKey.equals(table.key()) && Collections.disjoint(lacking, table.columnNames());
        Map<String, String> masks = rules.masks(source.table());
        exact &= masks.equals(requireNonNullElse(old.get("masks"), Map.of()));
        lacking.addAll(present);
        lacking.addAll(source.table().columnNames());
        table.columnNames().forEach(lacking::remove);
        Map<String, Object> layout = object(
                "columns",
                table.columnNames(),
                "key",
                table.key(),
                "lacking",
                List.copyOf(lacking),
                "masks",
                masks.isEmpty() ? null : masks);
        if (renamed || !layout.equals(old)) {
            layouts.put(key, layout);
            file.store(LAYOUT + key, layout);
        }
        if (before == null
                || renamed
                || !layout.equals(old)
                || !before.fingerprint().equals(source.fingerprint())) {
            writer.table(source.table());
        }
        return exact;
    }

    private void store(String id, LiveSource.Known table) {
        file.store(
                TABLE + id,
                object(
                        "name",
                        RecordedJson.of(table.name()),
                        "fingerprint",
                        table.fingerprint(),
                        "position",
                        table.position()));
    }
}

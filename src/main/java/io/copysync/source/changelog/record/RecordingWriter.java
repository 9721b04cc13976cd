package io.copysync.source.changelog.record;

import static io.copysync.source.changelog.record.RecordedJson.object;
import static java.util.Objects.requireNonNull;

import io.copysync.event.Change;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.json.Fields;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Writes a source's changes to a recorded log, and acknowledges each position once it is on disk. */
final class RecordingWriter implements LogIntake {
    static final String NOTE = "note/";

    private static final long SYNC_NANOS = Duration.ofMillis(100).toNanos();

    /** How often a position without changes is written. Acknowledging it lets the source recycle its log. */
    private static final long IDLE_NANOS = Duration.ofSeconds(10).toNanos();

    private final RecordingFile file;
    private final RecordingRules rules;
    private final Consumer<String> acknowledge;
    private final BooleanSupplier stopping;
    private final Map<TableName, Shape> shapes = new HashMap<>();
    private final Map<String, @Nullable String> uncommittedNotes = new LinkedHashMap<>();

    /** Notes are written with the next commit line, so that a note alone does not force one. */
    private final Map<String, @Nullable String> unwrittenNotes = new LinkedHashMap<>();

    private @Nullable String idlePosition;
    private boolean unsynced;
    private long syncedAt = System.nanoTime();
    private long nextNumber = 1;
    private long changes;

    /** The commit time to write with the next change; null once it has been written. */
    private @Nullable Long commitTime;

    private long uncommittedChanges;

    private record Shape(long number, Table source) {}

    RecordingWriter(RecordingFile file, RecordingRules rules, Consumer<String> acknowledge, BooleanSupplier stopping) {
        this.file = file;
        this.rules = rules;
        this.acknowledge = acknowledge;
        this.stopping = stopping;
    }

    long changes() {
        return changes;
    }

    /** Discards what was not committed, and makes the rest durable. */
    void settle() {
        uncommittedNotes.clear();
        if (file.inTransaction()) {
            file.rollback();
            shapes.clear();
            uncommittedChanges = 0;
        }
        sync(true);
    }

    @Override
    public Optional<String> position(String stream) {
        return Optional.ofNullable(file.position());
    }

    @Override
    public Map<String, String> notes() {
        Map<String, String> notes = new HashMap<>();
        file.state(NOTE).forEach((key, note) -> notes.put(key, Fields.asText(note)));
        return notes;
    }

    @Override
    public Optional<Existing> existing(TableName table, List<String> columns) {
        return Optional.empty();
    }

    @Override
    public void table(Table table) {
        shape(table);
    }

    @Override
    public void change(Change given) {
        Shape shape = shape(given.table());
        Change change = rules.map(given);
        if (change instanceof Change.Insert insert) {
            write("insert", shape, null, insert.row());
        } else if (change instanceof Change.Update update) {
            write("update", shape, update.before(), update.after());
        } else if (change instanceof Change.Delete delete) {
            write("delete", shape, delete.before(), null);
        } else {
            write("truncate", shape, null, null);
        }
    }

    @Override
    public void renameTable(TableName from, TableName to) {
        shapes.remove(from);
        shapes.remove(to);
        file.write("rename-table", object("from", RecordedJson.of(from), "to", RecordedJson.of(to)));
    }

    @Override
    public void renameColumn(TableName table, String from, String to) {
        shapes.remove(table);
        file.write("rename-column", object("name", RecordedJson.of(table), "from", from, "to", to));
    }

    @Override
    public void remember(String key, @Nullable String note) {
        uncommittedNotes.put(key, note);
    }

    @Override
    public void commit(Position position) {
        idlePosition = position.offset();
        unwrittenNotes.putAll(uncommittedNotes);
        uncommittedNotes.clear();
        commitTime = null;
        if (file.inTransaction()) {
            writeCommit();
        }
        changes += uncommittedChanges;
        uncommittedChanges = 0;
        sync(false);
    }

    @Override
    public void committedAt(long epochMillis) {
        commitTime = epochMillis;
    }

    @Override
    public void whileBlocked(Runnable keepAlive) {
        // No call here waits for anything but the disk.
    }

    /** Also syncs the file. A source calls this while it is idle, so its last commit reaches the disk without another change. */
    @Override
    public boolean stopping() {
        sync(false);
        return stopping.getAsBoolean();
    }

    private void sync(boolean now) {
        long waited = System.nanoTime() - syncedAt;
        if (idlePosition != null && !file.inTransaction() && (now || waited > IDLE_NANOS)) {
            writeCommit();
        }
        if (unsynced && (now || waited > SYNC_NANOS)) {
            file.sync();
            acknowledge.accept(requireNonNull(file.position()));
            unsynced = false;
            syncedAt = System.nanoTime();
        }
    }

    private void writeCommit() {
        unwrittenNotes.forEach((key, note) -> file.store(NOTE + key, note));
        unwrittenNotes.clear();
        if (file.inTransaction() || !Objects.equals(idlePosition, file.position())) {
            file.commit(requireNonNull(idlePosition));
            unsynced = true;
        }
        idlePosition = null;
    }

    private void write(String kind, Shape shape, @Nullable Row old, @Nullable Row row) {
        file.write(
                kind,
                object(
                        "table",
                        shape.number(),
                        "old",
                        old == null ? null : RecordedJson.of(old),
                        "row",
                        row == null ? null : RecordedJson.of(row),
                        "time",
                        commitTime));
        commitTime = null;
        uncommittedChanges++;
    }

    private Shape shape(Table table) {
        Shape known = shapes.get(table.name());
        if (known == null || !known.source().equals(table)) {
            known = new Shape(nextNumber++, table);
            shapes.put(table.name(), known);
            Map<String, Object> record = object("table", known.number());
            record.putAll(RecordedJson.of(rules.map(table)));
            file.write("table", record);
        }
        return known;
    }
}

package io.copysync.source.changelog.infer;

import io.copysync.config.ReplayKeys.Format;
import io.copysync.config.Settings;
import io.copysync.event.Change;
import io.copysync.event.TableName;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.json.BadRecord;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The tables of one log, which turn its rows into changes for an intake. Not thread-safe. */
public final class LogTables {
    private static final int LONGEST_NAME = 1000;

    final LogIntake intake;
    final ValueEncodings encodings;
    final KeyHolders holders = new KeyHolders();

    private final Map<String, String> notes;
    private final BooleanSupplier skipping;
    private final UnloggedCascades cascades;
    private final Map<TableName, LogTable> tables = new LinkedHashMap<>();
    private UnaryOperator<String> schemaNames = UnaryOperator.identity();
    private boolean flushNeeded;
    private long changes;

    /** For a log whose every record is applied. */
    public LogTables(LogIntake intake, Settings settings, Format format) {
        this(intake, settings, format, new HashMap<>(intake.notes()), () -> false);
    }

    /**
     * For a log that may start with records that were applied before. Those still tell columns, types and keys.
     *
     * @param notes the intake's notes, which are kept up to date
     * @param skipping whether the current record is such a one
     */
    public LogTables(
            LogIntake intake, Settings settings, Format format, Map<String, String> notes, BooleanSupplier skipping) {
        this.intake = intake;
        this.encodings = new ValueEncodings(format, settings);

        this.notes = notes;
        this.skipping = skipping;
        this.cascades = new UnloggedCascades(this, notes.keySet());
    }

    /** A table, which is in {@code public} if the log names no schema. */
    public LogTable table(@Nullable String schema, String name) {
        return table(new TableName(schemaNames.apply(schema == null || schema.isEmpty() ? "public" : schema), name));
    }

    /** Runs work that names schemas as the source does, while this log's tables are in schemas with other names. */
    public void withSchemaNames(UnaryOperator<String> names, Runnable work) {
        schemaNames = names;
        try {
            work.run();
        } finally {
            schemaNames = UnaryOperator.identity();
        }
    }

    public LogTable table(TableName name) {
        LogTable table = tables.get(name);
        if (table == null) {
            checkName(name.schema());
            checkName(name.name());
            table = new LogTable(this, name);
            tables.put(name, table);
        }
        return table;
    }

    public Settings settings() {
        return encodings.settings();
    }

    public boolean skipping() {
        return skipping.getAsBoolean();
    }

    /** How many changes went to the intake. */
    public long changes() {
        return changes;
    }

    public void rename(TableName from, TableName to) {
        LogTable table = table(from);
        LogTable replaced = table(to);
        if (table != replaced) {
            tables.put(from, table.renameTo(replaced));
            tables.put(to, table);
        }
    }

    /** Follows a DROP DATABASE for the tables that this log has shown. */
    public void dropSchema(String schema) {
        tables.values().stream()
                .filter(table -> table.name().schema().equals(schemaNames.apply(schema)))
                .forEach(LogTable::drop);
    }

    /**
     * Whether something was renamed or dropped since the last call. The caller must then wait for the writer, so that
     * later look-ups see the target's new state.
     */
    public boolean takeFlushRequest() {
        boolean was = flushNeeded;
        flushNeeded = false;
        return was;
    }

    /** Ends the log: columns whose values were all NULL are added as text. */
    public void finish() {
        tables.values().forEach(LogTable::addUntypedColumns);
    }

    /** Tells when the source committed the changes that follow. A time that is missing or implausible is passed over. */
    public void committedAt(@Nullable Object epochMillis) {
        if (epochMillis instanceof Long millis && millis > 0) {
            intake.committedAt(millis);
        }
    }

    /** Tells the source transaction of the changes that follow, for a source whose keys may be deferrable. Null is none. */
    public void inTransaction(@Nullable Object id) {
        holders.enter(id);
    }

    /** Notes a foreign key whose action is not in the log. A null schema is the child's. */
    public void cascade(LogTable child, @Nullable String schema, String parent, boolean onDelete) {
        TableName name = schema == null
                ? new TableName(child.name().schema(), parent)
                : table(schema, parent).name();
        cascades.add(name, onDelete, child.name());
    }

    public void send(Change change) {
        cascades.check(change);
        intake.change(change);
        changes++;
    }

    void requestFlush() {
        flushNeeded = true;
    }

    TableNote note(TableName table) {
        return TableNote.read(notes.get(TableNote.keyOf(table)));
    }

    void store(TableName table, TableNote note) {
        remember(TableNote.keyOf(table), note.write());
    }

    /** A note that this replay or an earlier one has stored. */
    public Optional<String> note(String key) {
        return Optional.ofNullable(notes.get(key));
    }

    /** Stores a note with the next commit, or removes it. */
    public void remember(String key, @Nullable String text) {
        if (!Objects.equals(text, notes.get(key))) {
            notes.compute(key, (same, old) -> text);
            intake.remember(key, text);
        }
    }

    static void checkName(String name) {
        if (name.isEmpty() || name.length() > LONGEST_NAME || name.indexOf(0) >= 0) {
            throw BadRecord.expected("a name that a table or column can have", name);
        }
    }
}

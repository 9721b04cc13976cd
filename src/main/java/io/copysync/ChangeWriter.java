package io.copysync;

import io.copysync.config.FixWording;
import io.copysync.event.Change;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.pipeline.Pipeline;
import io.copysync.shape.JobTypes;
import io.copysync.source.ChangeSink;
import io.copysync.source.LogIntake;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A program's connection for pushing its own changes. {@link CopySync#writer} opens it. */
public final class ChangeWriter implements ChangeSink, AutoCloseable {
    /** The immutable classes that {@link Row} lists. */
    private static final Set<Class<?>> WRITABLE = Set.of(
            String.class,
            Boolean.class,
            Byte.class,
            Short.class,
            Integer.class,
            Long.class,
            BigInteger.class,
            BigDecimal.class,
            Float.class,
            Double.class,
            UUID.class,
            LocalDate.class,
            LocalTime.class,
            LocalDateTime.class,
            OffsetDateTime.class,
            Instant.class);

    /** A table as the program describes it, and with its types as the target prints them. */
    private record Shape(Table given, Table spelled) {}

    private final Pipeline pipeline;
    private final JobTypes types;
    private final Map<TableName, Shape> shapes = new HashMap<>();

    // What the open transaction has had.
    private boolean changed;
    private boolean dated;
    private boolean closed;

    ChangeWriter(Pipeline pipeline) {
        this.pipeline = pipeline;
        this.types = new JobTypes(name -> open().schemasOfType(name));
    }

    @Override
    public Optional<String> position(String stream) {
        return open().position(stream);
    }

    @Override
    public Table table(String schema, String name) {
        TableName table = new TableName(schema, name);
        LogIntake.Existing existing = FixWording.forProgram(() -> open().existing(table, List.of()))
                .orElseThrow(() -> new NeedsAttentionException(
                        "The target has no table " + table + ".\nCreate it, or describe it with new Table(...)."));
        return existing.asTable(table);
    }

    @Override
    public void insert(Table table, Row row) {
        if (!row.isWhole()) {
            throw new IllegalArgumentException("A new row of " + table.name() + " cannot have an unchanged value.");
        }
        change(new Change.Insert(spelled(table), checked(table, row)));
    }

    @Override
    public void update(Table table, Row row) {
        if (table.key().isEmpty()) {
            throw new IllegalArgumentException(table.name() + " has no key, so an update needs the old row too.");
        }
        change(new Change.Update(spelled(table), null, checked(table, row)));
    }

    @Override
    public void update(Table table, Row before, Row after) {
        Row old = identity(table, before);
        Row row = checked(table, after);
        change(new Change.Update(spelled(table), old, table.key().isEmpty() ? row.over(old) : row));
    }

    @Override
    public void delete(Table table, Row before) {
        change(new Change.Delete(spelled(table), identity(table, before)));
    }

    @Override
    public void committedAt(Instant time) {
        if (time.toEpochMilli() <= 0) {
            throw new IllegalArgumentException(
                    "A commit time must be after 1970-01-01T00:00:00Z, and " + time + " is not.");
        }
        if (changed && !dated) {
            throw new IllegalStateException("Call committedAt before the changes that it dates, and not after them.");
        }
        open().committedAt(time.toEpochMilli());
        dated = true;
    }

    @Override
    public void commit(Position position) {
        send(() -> open().commit(position));
        dated = false;
        changed = false;
    }

    @Override
    public void flush(Position position) {
        commit(position);
        send(pipeline::flush);
    }

    /** What has been written so far. For any thread. */
    public Report report() {
        return new Report(pipeline.meters(), 0);
    }

    /** Writes what was committed, discards the rest, and gives the connection back. */
    @Override
    public void close() {
        closed = true;
        send(pipeline::close);
    }

    private void change(Change change) {
        send(() -> open().change(change));
        changed = true;
    }

    private Table spelled(Table table) {
        Shape shape = shapes.get(table.name());
        if (shape == null || !shape.given().equals(table)) {
            Table spelled = FixWording.forProgram(() -> types.spell(table));
            if (!changed) {
                send(() -> open().defineAhead(spelled));
            }
            shape = new Shape(table, spelled);
            shapes.put(table.name(), shape);
        }
        return shape.spelled();
    }

    private static void send(Runnable call) {
        try {
            call.run();
        } catch (CopySyncException e) {
            throw FixWording.withoutFlags(e);
        }
    }

    private Pipeline open() {
        if (closed) {
            throw new IllegalStateException("The writer is closed.");
        }
        return pipeline;
    }

    private static Row identity(Table table, Row given) {
        int[] key = table.keyIndexes();
        if (key.length == 0 && !given.isWhole()) {
            throw new IllegalArgumentException(table.name() + " has no key, so its old row must be whole.");
        }
        if (given.size() != key.length || key.length == table.columns().size()) {
            return checked(table, given);
        }
        @Nullable Object[] values = new Object[table.columns().size()];
        for (int i = 0; i < key.length; i++) {
            values[key[i]] = given.get(i);
        }
        return checked(table, Row.of(values));
    }

    /** A copy, since the row is written later and a program may fill its arrays again. */
    private static Row checked(Table table, Row row) {
        if (row.size() != table.columns().size()) {
            throw new IllegalArgumentException("A row of " + table + " cannot have " + row.size() + " values.");
        }
        @Nullable Object[] values = row.values();
        for (int column : table.keyIndexes()) {
            if (values[column] == null || values[column] == Row.UNCHANGED) {
                throw new IllegalArgumentException(
                        "A row of " + table.name() + " needs a value for its key " + table.key() + ".");
            }
        }
        for (int i = 0; i < values.length; i++) {
            Object value = values[i];
            if (value instanceof byte[] bytes) {
                values[i] = bytes.clone();
            } else if (value != null && value != Row.UNCHANGED && !WRITABLE.contains(value.getClass())) {
                throw new IllegalArgumentException(
                        ("The value for the column %s of %s is a %s, which copysync cannot write."
                                        + "\nConvert it to one of the classes that Row lists, or to a String in PostgreSQL's text form.")
                                .formatted(
                                        table.columns().get(i).name(),
                                        table.name(),
                                        value.getClass().getTypeName()));
            }
        }
        return Row.of(values);
    }
}

package io.copysync.source.mysql.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.CopyBuffer;
import io.copysync.source.live.LargeRows;
import io.copysync.source.live.MessageSpool;
import io.copysync.source.live.Snapshot;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.server.ServerErrors;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.Names;
import io.copysync.support.Threads;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A snapshot's tables without transactions, such as MyISAM's. Only a lock that blocks writers keeps them at the snapshot's
 * position. So one connection locks them, reads them to local disk as fast as the source can send, and lets go. No target
 * and no rate limit has a say in how long that takes.
 */
final class SpooledTables implements AutoCloseable {
    /** Tables are unlocked together, so they share a snapshot only if all of them can be read in about a second. */
    private static final long SHARED_BYTES = 16 << 20;

    /** Stands for the time and heap that a table takes however small it is. */
    private static final long BYTES_PER_TABLE = 256 << 10;

    /** Other engines compress their rows, or do not tell their size. */
    private static final Set<String> TELL_THEIR_SIZE = Set.of("myisam", "aria", "memory");

    private record Spooled(List<String> columns, MessageSpool rows) {}

    private final ConsistentSnapshot.Context context;
    private final Connection holder;
    private final MessageSpool.Disk disk;
    private final Map<TableName, Spooled> spooled = new ConcurrentHashMap<>();
    private final CompletableFuture<Void> unlocked = new CompletableFuture<>();

    /** Takes over the connection that has locked the tables, and starts to read them. */
    SpooledTables(ConsistentSnapshot.Context context, Connection holder, List<TableDefinition> tables) {
        this.context = context;
        this.holder = holder;
        this.disk = new MessageSpool.Disk(Path.of(System.getProperty("java.io.tmpdir")), context.maxSpool());
        Threads.start("copysync-spool", () -> spoolAll(tables));
    }

    /** Returns the tables of the first group, and of each further one whose tables without transactions fit in with those. */
    static List<TableDefinition> admit(List<List<TableDefinition>> groups, ToLongFunction<TableName> bytes) {
        List<TableDefinition> admitted = new ArrayList<>();
        long room = SHARED_BYTES;
        for (List<TableDefinition> group : groups) {
            long cost = 0;
            for (TableDefinition table : group) {
                if (!table.transactional()) {
                    boolean mayFit = room >= BYTES_PER_TABLE && TELL_THEIR_SIZE.contains(table.engine());
                    cost += BYTES_PER_TABLE + (mayFit ? bytes.applyAsLong(table.name()) : SHARED_BYTES);
                }
            }
            if (cost == 0 || cost <= room || admitted.isEmpty()) {
                admitted.addAll(group);
                room -= cost;
            }
        }
        return admitted;
    }

    /** Waits until the tables are unlocked, and passes on the cells that {@link TableReader#scan} gave for these columns. */
    void read(TableName table, List<String> columns, LargeRows largeRows, Consumer<@Nullable Object[]> rows) {
        try {
            awaitUnlocked();
            Spooled found = spooled.get(table);
            if (found == null) {
                throw new Snapshot.Outdated(table);
            }
            int[] wanted = columns.stream().mapToInt(found.columns()::indexOf).toArray();
            found.rows().rewind();
            for (int size = found.rows().nextSize();
                    size > 0;
                    size = found.rows().nextSize()) {
                largeRows.expect(table, size);
                rows.accept(decode(
                        requireNonNull(found.rows().next()), found.columns().size(), wanted));
            }
        } catch (IOException e) {
            throw new TransientException("Cannot read the rows of " + table + " back from local disk: " + e + ".", e);
        } finally {
            largeRows.leave();
        }
    }

    @Override
    public void close() {
        Connections.discard(() -> holder.abort(Runnable::run));
        CompletableFuture<Void> unused = unlocked.whenComplete((done, failure) ->
                spooled.values().forEach(table -> table.rows().close()));
    }

    private void awaitUnlocked() {
        try {
            unlocked.get();
        } catch (ExecutionException e) {
            throw Threads.failure("The copy", requireNonNull(e.getCause()));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new TransientException("The copy was interrupted.", e);
        }
    }

    private void spoolAll(List<TableDefinition> tables) {
        try {
            tables.forEach(this::spool);
            unlocked.complete(null);
        } catch (RuntimeException | Error e) {
            unlocked.completeExceptionally(e);
        } finally {
            Connections.discard(holder);
        }
    }

    private void spool(TableDefinition table) {
        SourceServer server = context.server();
        List<String> columns = table.columnNames().stream()
                .filter(column -> context.includesColumn().test(table.name(), column))
                .toList();
        try {
            if (TableReader.isAsSurveyed(server, holder, table)) {
                MessageSpool rows = new MessageSpool(disk);
                spooled.put(table.name(), new Spooled(columns, rows));
                CopyBuffer buffer = new CopyBuffer();
                // It must not wait for the workers' turns, since those depend on the target.
                LargeRows alone = new LargeRows(1);
                new TableReader(table, columns, context.values())
                        .scan(holder, server.flavor(), "TRUE", alone, cells -> add(table.name(), cells, rows, buffer));
            }
        } catch (SQLException e) {
            throw ServerErrors.explain("Cannot copy " + table.name(), e);
        }
    }

    private static void add(TableName table, @Nullable Object[] cells, MessageSpool rows, CopyBuffer buffer) {
        try {
            rows.add(encode(cells, buffer));
        } catch (IOException e) {
            throw new NeedsAttentionException(
                    ("%s has no transactions, so it is read to local disk while it is locked. That failed: %s."
                                    + "\nRaise source.max-spool, or choose a larger disk with JAVA_OPTS=-Djava.io.tmpdir=FOLDER."
                                    + "\nOr run on the source:  ALTER TABLE %s ENGINE=InnoDB;")
                            .formatted(table, e.getMessage(), Names.quote(table)),
                    e);
        }
    }

    /** Each cell is a letter for its class, and then its value. */
    private static ByteBuffer encode(@Nullable Object[] cells, CopyBuffer out) {
        out.cutTo(0);
        for (Object cell : cells) {
            ByteBuffer next = out.room(1 + Long.BYTES);
            if (cell == null) {
                next.put((byte) 'N');
            } else if (cell instanceof Long whole) {
                next.put((byte) 'L').putLong(whole);
            } else if (cell instanceof Double real) {
                next.put((byte) 'F').putDouble(real);
            } else {
                next.put((byte) (cell instanceof BigDecimal ? 'D' : 'B'));
                byte[] bytes =
                        cell instanceof BigDecimal decimal ? decimal.toString().getBytes(UTF_8) : (byte[]) cell;
                out.value(bytes.length).put(bytes);
            }
        }
        return ByteBuffer.wrap(out.array(), 0, out.size());
    }

    private static @Nullable Object[] decode(byte[] row, int width, int[] wanted) {
        ByteBuffer in = ByteBuffer.wrap(row);
        @Nullable Object[] cells = new Object[width];
        for (int i = 0; i < width; i++) {
            cells[i] = switch (in.get()) {
                case 'N' -> null;
                case 'L' -> in.getLong();
                case 'F' -> in.getDouble();
                case 'D' -> new BigDecimal(new String(bytes(in), UTF_8));
                default -> bytes(in);
            };
        }
        return IntStream.of(wanted).mapToObj(i -> cells[i]).toArray();
    }

    private static byte[] bytes(ByteBuffer in) {
        byte[] bytes = new byte[in.getInt()];
        in.get(bytes);
        return bytes;
    }
}

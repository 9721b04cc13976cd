package io.copysync.filter;

import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.postgres.ObjectNames;
import io.copysync.postgres.SearchPath;
import io.copysync.shape.ShapeRules;
import io.copysync.source.RowFunction;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.target.Target;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.postgresql.core.Query;

/**
 * A snapshot that has only the rows which pass their table's filters. A PostgreSQL source applies a condition itself.
 * The rows of any other source are read, and then judged as the stream's are.
 */
public final class FilteredSnapshot implements Snapshot {
    private static final long CHUNK_BYTES = 4 << 20;

    private final Snapshot snapshot;
    private final Target target;
    private final ShapeRules rules;

    /** Takes the snapshot over, and closes it in the end. */
    public FilteredSnapshot(Snapshot snapshot, Target target) {
        this.snapshot = snapshot;
        this.target = target;
        this.rules = new ShapeRules(target.settings());
    }

    /** Refuses the conditions that cannot be used for these tables of the live source. It changes nothing. */
    public static void check(Target target, List<Table> tables) {
        ShapeRules rules = new ShapeRules(target.settings());
        try (ConditionServer server = new ConditionServer(target, rules, true)) {
            tables.stream()
                    .filter(table -> !rules.conditions().of(table.name()).isEmpty())
                    .forEach(server::conditionOf);
        }
    }

    @Override
    public String position() {
        return snapshot.position();
    }

    @Override
    public long estimateRows(SourceTable table) {
        return snapshot.estimateRows(table);
    }

    @Override
    public long estimateBytes(SourceTable table) {
        return snapshot.estimateBytes(table);
    }

    @Override
    public Set<String> smallAmong(List<SourceTable> tables) {
        return snapshot.smallAmong(tables);
    }

    @Override
    public void readTogether(List<SourceTable> tables, Runnable reading) {
        snapshot.readTogether(
                tables.stream().filter(table -> !isFiltered(table)).toList(), reading);
    }

    /** A filtered table is read only as a whole, so an interrupted copy of it starts over. */
    @Override
    public Optional<Extent> extent(SourceTable table) {
        return isFiltered(table) ? Optional.empty() : snapshot.extent(table);
    }

    @Override
    public boolean continues(SourceTable table, String epoch, String position) {
        return !isFiltered(table) && snapshot.continues(table, epoch, position);
    }

    @Override
    public Part select(SourceTable table, List<String> columns, boolean binary, Subset subset) {
        if (isFiltered(table)) {
            throw new IllegalArgumentException("A filtered table has no extent");
        }
        return snapshot.select(table, columns, binary, subset);
    }

    /** SQL inside the source would see all rows, so it is refused for a filtered table. */
    @Override
    public <T> Optional<T> query(SourceTable table, Query<T> query) {
        return isFiltered(table) ? Optional.empty() : snapshot.query(table, query);
    }

    @Override
    public <T> Optional<T> query(List<SourceTable> tables, JointQuery<T> query) {
        return tables.stream().anyMatch(this::isFiltered) ? Optional.empty() : snapshot.query(tables, query);
    }

    @Override
    public List<Part> split(SourceTable table, List<String> columns, boolean binary, int atMost) {
        if (functionsOf(table).isEmpty()) {
            return matching(table, columns, binary, atMost);
        }
        TableFunctions functions =
                new TableFunctions(table.table(), columns, rules.key(table.table()), functionsOf(table));
        return matching(table, columns, false, atMost).stream()
                .<Part>map(part -> out -> part.read(row -> {
                    Row kept = functions.apply(row);
                    if (kept != null) {
                        out.accept(kept);
                    }
                }))
                .toList();
    }

    @Override
    public void close() {
        snapshot.close();
    }

    private List<Part> matching(SourceTable table, List<String> columns, boolean binary, int atMost) {
        if (!hasCondition(table)) {
            return snapshot.split(table, columns, binary, atMost);
        }
        String condition;
        try (ConditionServer server = new ConditionServer(target, rules, true)) {
            condition = server.conditionOf(table.table()).sql();
        }
        String pinned = ObjectNames.areIn(table.table()) ? " AND " + SearchPath.PINNED_FOR_ROWS : "";
        if (snapshot.restrict(table, condition + pinned)) {
            return snapshot.split(table, columns, binary, atMost);
        }
        return snapshot.split(table, columns, false, atMost).stream()
                .<Part>map(part -> out -> readMatching(part, table.table(), columns, out))
                .toList();
    }

    private void readMatching(Part part, Table table, List<String> columns, Consumer<Row> out) {
        try (ConditionServer server = new ConditionServer(target, rules, true)) {
            List<Row> chunk = new ArrayList<>();
            long[] bytes = {0};
            Runnable pass = () -> {
                server.matches(table, columns, chunk).stream().forEach(i -> out.accept(chunk.get(i)));
                chunk.clear();
                bytes[0] = 0;
            };
            part.read(row -> {
                chunk.add(row);
                bytes[0] += row.weight();
                if (bytes[0] >= CHUNK_BYTES) {
                    pass.run();
                }
            });
            pass.run();
        }
    }

    private boolean isFiltered(SourceTable table) {
        return hasCondition(table) || !functionsOf(table).isEmpty();
    }

    private boolean hasCondition(SourceTable table) {
        return !rules.conditions().of(table.table().name()).isEmpty();
    }

    private List<RowFunction> functionsOf(SourceTable table) {
        return target.hooks().functionsFor(table.table().name());
    }
}

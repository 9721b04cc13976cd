package io.copysync.tryout;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Change;
import io.copysync.event.Finding;
import io.copysync.event.Position;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.Intake;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StreamPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Serves {@link BuiltInData} to a sync as a live database would. A stream ends at the end of the log. */
final class BuiltInSource implements LiveSource {
    private final BuiltInData data;
    private final Predicate<TableName> included;

    BuiltInSource(BuiltInData data, Predicate<TableName> included) {
        this.included = included;
        this.data = data;
    }

    @Override
    public String identity() {
        return "the built-in change log";
    }

    @Override
    public List<Finding> check(boolean claimed) {
        return List.of();
    }

    @Override
    public LiveSource.Survey describe() {
        return survey(LiveSource.Stored.NOTHING);
    }

    @Override
    public String claim(LiveSource.Stored stored) {
        return Objects.requireNonNullElse(stored.checkpoint(), head());
    }

    @Override
    public LiveSource.Survey survey(LiveSource.Stored stored) {
        String fingerprint = Integer.toString(data.unloggedEdits());
        List<SourceTable> tables = new ArrayList<>();
        for (Table table : data.tables().stream()
                .filter(each -> included.test(each.name()))
                .toList()) {
            Known known = stored.tables().get(id(table));
            String copyAgain =
                    known == null || known.fingerprint().equals(fingerprint) ? null : "its rows have changed unlogged";
            tables.add(new SourceTable(id(table), table, fingerprint, Map.of(), copyAgain, null, List.of()));
        }
        return new LiveSource.Survey(tables, Map.of());
    }

    @Override
    public Snapshot snapshot(int readers, List<List<SourceTable>> wanted) {
        return new AllRows(head(), data.rows());
    }

    @Override
    public String head() {
        return Integer.toString(data.log().size());
    }

    @Override
    public int compare(String position, String other) {
        return Integer.compare(Integer.parseInt(position), Integer.parseInt(other));
    }

    @Override
    public Ending stream(StreamPlan plan, Intake intake) {
        for (int passed = Integer.parseInt(plan.from()); passed < data.log().size(); passed++) {
            if (intake.stopping()) {
                return new Ending.Stopped();
            }
            String position = Integer.toString(passed + 1);
            for (Change change : data.log().get(passed)) {
                String copiedAt = plan.positions().get(id(change.table()));
                if (copiedAt != null && compare(position, copiedAt) > 0) {
                    intake.change(change);
                }
            }
            intake.commit(new Position(STREAM, position));
        }
        return plan.goal() == null ? new Ending.Stopped() : new Ending.CaughtUp();
    }

    /** The log is small, so all of it is kept. */
    @Override
    public void acknowledge(String position) {}

    @Override
    public Backlog backlog(String checkpoint) {
        return new Backlog(OptionalLong.empty(), OptionalLong.empty());
    }

    @Override
    public List<String> drop() {
        return List.of();
    }

    @Override
    public void close() {}

    private static String id(Table table) {
        return table.name().name();
    }

    private record AllRows(String position, Map<Table, List<Row>> rows) implements Snapshot {
        @Override
        public long estimateRows(SourceTable table) {
            return rowsOf(table).size();
        }

        @Override
        public List<Part> split(SourceTable table, List<String> columns, boolean binary, int atMost) {
            List<Row> all = rowsOf(table);
            int[] indexes = columns.stream()
                    .mapToInt(table.table().columnNames()::indexOf)
                    .toArray();
            int parts = Math.min(atMost, 4);
            return IntStream.range(0, parts)
                    .mapToObj(part -> all.subList(all.size() * part / parts, all.size() * (part + 1) / parts))
                    .<Part>map(share -> reader -> share.forEach(row -> reader.accept(row.select(indexes))))
                    .toList();
        }

        @Override
        public void close() {}

        private List<Row> rowsOf(SourceTable table) {
            return requireNonNull(rows.get(table.table()));
        }
    }
}

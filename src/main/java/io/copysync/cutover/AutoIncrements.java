package io.copysync.cutover;

import static java.util.stream.Collectors.toMap;

import io.copysync.migrate.schema.SourceSchema;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Sql;
import io.copysync.shape.TablePlan;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The counters that belong to columns, as in MySQL. */
final class AutoIncrements implements Unlogged {
    private final SourceSchema source;
    private final TargetSession target;
    private final List<TablePlan> tables;

    AutoIncrements(SourceSchema source, TargetSession target, List<TablePlan> tables) {
        this.source = source;
        this.target = target;
        this.tables = tables;
    }

    @Override
    public Map<String, String> stamps() {
        return source.nextValues(tables).stream()
                .collect(toMap(next -> next.table().toString(), next -> Long.toString(next.value())));
    }

    @Override
    public String summary() {
        int count = source.nextValues(tables).size();
        return count == 0 ? "" : Quantities.count(count, "auto-increment");
    }

    @Override
    public List<String> leftBehind() throws SQLException {
        List<String> left = new ArrayList<>();
        for (SourceSchema.NextValue next : source.nextValues(tables)) {
            if (sequence(next).isEmpty()) {
                left.add("%s.%s has no identity or sequence in the target. If inserts need one, let it start at %d."
                        .formatted(next.table(), next.column(), next.value()));
            }
        }
        return left;
    }

    @Override
    public void carry() throws SQLException {
        for (SourceSchema.NextValue next : source.nextValues(tables)) {
            Optional<String> sequence = sequence(next);
            if (sequence.isPresent()) {
                // A counter that is used up in the source is used up in the target too.
                Sql.exists(target.connection(), """
                        SELECT setval(seqrelid, least(greatest(?, seqmin), seqmax), ? > seqmax) FROM pg_sequence WHERE seqrelid = ?::regclass""", next.value(), next.value(), sequence.get());
            }
        }
    }

    private Optional<String> sequence(SourceSchema.NextValue next) throws SQLException {
        return Sql.list(
                        target.connection(),
                        """
                SELECT coalesce(pg_get_serial_sequence(attrelid::regclass::text, attname), (
                  SELECT min(refobjid::regclass::text) FROM pg_attrdef a JOIN pg_depend ON classid = a.tableoid AND objid = a.oid
                  JOIN pg_sequence ON refclassid = 'pg_class'::regclass AND seqrelid = refobjid WHERE adrelid = attrelid AND adnum = attnum))
                FROM pg_attribute WHERE attrelid = to_regclass(?) AND attname = ?""",
                        row -> Optional.ofNullable(row.getString(1)),
                        Sql.quote(next.table()),
                        next.column())
                .stream()
                .flatMap(Optional::stream)
                .findAny();
    }
}

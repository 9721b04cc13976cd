package io.copysync.target.dialect;

import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.config.ValueType;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * YMatrix: Greenplum 7 with the MARS3 store, whose load modes are the write modes. A MARS3 table gets only what the
 * vendor documents for it, which leaves out unique keys, system columns and changes of a column's type.
 */
final class YMatrixDialect extends GreenplumDialect {
    private static final int ROWSTORE_MEGABYTES = 64;
    private static final Pattern ROWSTORE_SIZE = Pattern.compile("rowstore_size\\s*=\\s*(\\d{1,4})");
    private static final Set<Family> SORTABLE = Set.of(
            Family.INTEGER, Family.DECIMAL, Family.TEXT, Family.UUID, Family.DATE, Family.TIMESTAMP, Family.INSTANT);
    private static final String UNIQUE_MODE = "merges rows by rules of its own, and restricts UPDATE and DELETE";

    private static final String MARS2 = "can neither update nor delete rows";

    YMatrixDialect(Settings settings, Server server) {
        super("ymatrix", settings, server);
    }

    /** A bulk batch may grow to fill a row store. Its rows take about twice as much on the heap as when stored. */
    @Override
    Batching batching(WriteMode mode) {
        if (mode != WriteMode.BULK) {
            return super.batching(mode);
        }
        long megabytes = settings.each(StorageKeys.OPTIONS).values().stream()
                .flatMap(options -> ROWSTORE_SIZE
                        .matcher(options.getOrDefault("mars3options", ""))
                        .results())
                .mapToInt(size -> Integer.parseInt(size.group(1)))
                .max()
                .orElse(ROWSTORE_MEGABYTES);
        return new Batching(
                10_000_000, (2 * megabytes) << 20, super.batching(mode).delay());
    }

    /** MARS3 needs a column to sort by. */
    @Override
    String usualStorage(Layout layout) {
        return layout.sortKey().isEmpty()
                        && usualOrder(layout.table()).findAny().isEmpty()
                ? "ao_column"
                : "mars3";
    }

    @Override
    boolean hasPartitionOf() {
        return false;
    }

    @Override
    public List<String> rowIdentity(Connection connection, TableName table) throws SQLException {
        return isMars(connection, table) ? List.of() : super.rowIdentity(connection, table);
    }

    @Override
    public Retyping retyping(Connection connection, TableName table, String column) throws SQLException {
        return isMars(connection, table)
                ? new Retyping.Impossible("YMatrix documents no way to do that in a MARS3 table")
                : super.retyping(connection, table, column);
    }

    private static boolean isMars(Connection connection, TableName table) throws SQLException {
        return StoredTable.leaves(connection, table).stream()
                .anyMatch(leaf -> leaf.method().startsWith("mars"));
    }

    @Override
    TableClauses define(Layout layout) {
        TableClauses definition = super.define(layout);
        if ("mars2".equals(definition.accessMethod)) {
            throw layout.mistake("access-method", "is mars2, which " + MARS2 + ". Use mars3.");
        }
        if (!"mars3".equals(definition.accessMethod)) {
            return definition;
        }
        if (StoredTable.isOn(layout.options().get("uniquemode"))) {
            throw layout.mistake("options", "sets uniquemode, which " + UNIQUE_MODE + ". Remove it.");
        }
        if (layout.sortKey().stream().anyMatch(Layout.SortColumn::descending)) {
            throw layout.mistake("sort-key", "has desc, which YMatrix does not document for MARS3. Remove that word.");
        }
        // CASCADE lets the extension keep a schema of its own choice.
        definition.prerequisites.add("CREATE EXTENSION IF NOT EXISTS matrixts SCHEMA public CASCADE");
        definition.accessMethod = "MARS3";
        definition.key = TableClauses.Key.NONE;
        definition.options = compressed(
                layout,
                "mars3options='prefer_load_mode=%s,rowstore_size=%s'"
                        .formatted(ValueType.word(layout.mode()), ROWSTORE_MEGABYTES));
        if (layout.sortKey().isEmpty()) {
            definition.sortKey = usualOrder(layout.table())
                    .map(column -> new Layout.SortColumn(column, false))
                    .toList();
        }
        if (definition.sortKey.isEmpty()) {
            throw layout.mistake(
                    "sort-key",
                    "must name a column, since MARS3 needs one to sort by. Or set access-method=ao_column.");
        }
        return definition;
    }

    private static Stream<String> usualOrder(Table table) {
        return table.key().isEmpty()
                ? table.columns().stream()
                        .filter(column -> SORTABLE.contains(
                                PgType.parse(column.type()).printed().family()))
                        .map(Column::name)
                        .limit(1)
                : table.key().stream();
    }

    @Override
    List<Finding> hazards(Connection connection, StoredTable stored, TableClauses wanted) throws SQLException {
        List<Finding> findings = new ArrayList<>(super.hazards(connection, stored, wanted));
        List<StoredTable> leaves = StoredTable.leaves(connection, stored.name());
        if (leaves.stream().anyMatch(leaf -> leaf.method().equals("mars2"))) {
            findings.add(Finding.problem(
                    stored.name() + " is stored as MARS2, which " + MARS2 + ".", "Create it as MARS3."));
        }
        if (leaves.stream().anyMatch(leaf -> StoredTable.isOn(leaf.options().get("uniquemode")))) {
            findings.add(Finding.problem(
                    stored.name() + " has uniquemode, which " + UNIQUE_MODE + ".", "Create it without that option."));
        }
        return findings;
    }
}

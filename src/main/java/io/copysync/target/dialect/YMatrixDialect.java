package io.copysync.target.dialect;

import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.config.ValueType;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** YMatrix: Greenplum 7 with the MARS3 store, whose load modes are the write modes. It is given no unique key. */
final class YMatrixDialect extends GreenplumDialect {
    private static final int ROWSTORE_MEGABYTES = 64;
    private static final Pattern ROWSTORE_SIZE = Pattern.compile("rowstore_size\\s*=\\s*(\\d{1,4})");
    private static final Pattern SORTABLE =
            Pattern.compile("(small|big)int|integer|text|uuid|date|(numeric|character|timestamp)[^\\[]*");
    private static final String UNIQUE_MODE = "merges rows by rules of its own, and restricts UPDATE and DELETE";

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

    @Override
    String usualStorage(WriteMode mode) {
        return "mars3";
    }

    @Override
    TableDefinition define(Layout layout) {
        TableDefinition definition = super.define(layout);
        if (!"mars3".equals(definition.accessMethod)) {
            return definition;
        }
        if (StoredTable.isOn(layout.options().get("uniquemode"))) {
            throw layout.mistake("options", "sets uniquemode, which " + UNIQUE_MODE + ". Remove it.");
        }
        // CASCADE lets the extension keep a schema of its own choice.
        definition.prerequisites.add("CREATE EXTENSION IF NOT EXISTS matrixts SCHEMA public CASCADE");
        definition.accessMethod = "MARS3";
        definition.key = TableDefinition.Key.NONE;
        definition.options = compressed(
                layout,
                "mars3options='prefer_load_mode=%s,rowstore_size=%s'"
                        .formatted(ValueType.word(layout.mode()), ROWSTORE_MEGABYTES));
        if (layout.sortKey().isEmpty()) {
            definition.sortKey = usualOrder(layout.table())
                    .map(column -> new Layout.SortColumn(column, false))
                    .toList();
        }
        return definition;
    }

    private static Stream<String> usualOrder(Table table) {
        return table.key().isEmpty()
                ? table.columns().stream()
                        .filter(column -> SORTABLE.matcher(column.type()).matches())
                        .map(Column::name)
                        .limit(1)
                : table.key().stream();
    }

    @Override
    List<Finding> hazards(Connection connection, StoredTable stored, TableDefinition wanted) throws SQLException {
        List<Finding> findings = new ArrayList<>(super.hazards(connection, stored, wanted));
        if (StoredTable.isOn(stored.options().get("uniquemode"))) {
            findings.add(Finding.problem(
                    stored.name() + " has uniquemode, which " + UNIQUE_MODE + ".", "Create it without that option."));
        }
        return findings;
    }
}

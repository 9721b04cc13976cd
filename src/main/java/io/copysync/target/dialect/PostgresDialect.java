package io.copysync.target.dialect;

import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** PostgreSQL itself. */
final class PostgresDialect implements Dialect {
    private final Settings settings;

    PostgresDialect(Settings settings) {
        this.settings = settings;
    }

    @Override
    public String name() {
        return "postgresql";
    }

    @Override
    public boolean has(Trait trait) {
        return trait != Trait.TABLE_LOCKS && trait != Trait.REPLACE_BEATS_UPDATE;
    }

    @Override
    public Batching batching() {
        return switch (settings.get(StorageKeys.WRITE_MODE)) {
            case SINGLE -> new Batching(30_000, 32L << 20, Duration.ofMillis(10));
            case NORMAL -> new Batching(30_000, 32L << 20, Duration.ofMillis(250));
            case BULK -> new Batching(300_000, 128L << 20, Duration.ofSeconds(10));
        };
    }

    @Override
    public List<String> createTable(Table table, TableName source, boolean withKey) {
        List<String> parts = new ArrayList<>();
        for (Column column : table.columns()) {
            parts.add(Sql.quote(column.name()) + " " + column.type()
                    + (column.generation() == null ? "" : " GENERATED ALWAYS AS (" + column.generation() + ") STORED")
                    + (column.nullable() ? "" : " NOT NULL"));
        }
        if (withKey && !table.key().isEmpty()) {
            parts.add("PRIMARY KEY (" + Sql.quote(table.key()) + ")");
        }
        return List.of("CREATE TABLE " + Sql.quote(table.name()) + " (\n  " + String.join(",\n  ", parts) + "\n)");
    }

    @Override
    public List<String> addKey(Table table, TableName source) {
        return List.of("ALTER TABLE " + Sql.quote(table.name()) + " ADD PRIMARY KEY (" + Sql.quote(table.key()) + ")");
    }

    @Override
    public String distribution(List<String> columns) {
        return "";
    }

    @Override
    public String copyOptions() {
        return "";
    }

    @Override
    public Map<String, String> transactionSettings() {
        return Map.of();
    }

    @Override
    public List<String> rowIdentity() {
        return List.of("tableoid", "ctid");
    }

    @Override
    public int rowsPerLoadCommit() {
        return 0;
    }
}

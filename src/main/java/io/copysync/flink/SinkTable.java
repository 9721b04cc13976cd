package io.copysync.flink;

import io.copysync.SettingsException;
import io.copysync.config.IdleSettings;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.config.SyncNames;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.PgDriver;
import io.copysync.shape.ShapeRules;
import io.copysync.target.Target;
import io.copysync.target.wiring.Engines;
import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.types.logical.RowType;

/** What one sink writes, and with which settings. Flink sends it to each task. */
final class SinkTable implements Serializable {
    private static final long serialVersionUID = 1L;
    private static final String LOOSEN_RULES = "loosen-rules";

    private final Table table;
    private final RowType type;
    private final LinkedHashMap<String, String> options;
    private final boolean loosensRules;

    /** Refuses what would otherwise fail only in the running job. */
    SinkTable(TableName name, RowType type, List<String> key, Map<String, String> given) {
        this.type = type;
        this.table =
                new Table(name, type.getFields().stream().map(SinkTable::column).toList(), key);
        this.options = new LinkedHashMap<>(given);
        this.loosensRules = Boolean.parseBoolean(options.remove(LOOSEN_RULES));
        Settings settings = settings();
        Connections.jdbcUrl(settings.get(Keys.TARGET_URL));
        IdleSettings.warnEmbedded(settings, IdleSettings.Job.PUSH);
        ShapeRules rules = new ShapeRules(settings);
        if (!rules.key(table).equals(key)) {
            throw new SettingsException(
                    "Flink keeps the changes of " + name + " in order only by a key that it knows."
                            + "\nRemove table.*.key, and declare the key: as PRIMARY KEY in SQL, or to the sink's constructor.");
        }
        TableName inTarget = rules.name(name);
        options.putIfAbsent(Keys.NAME.key(), SyncNames.from("flink_" + inTarget.schema() + "_" + inTarget.name()));
    }

    Table table() {
        return table;
    }

    RowType type() {
        return type;
    }

    Settings settings() {
        return Settings.of(options).looseningRules(loosensRules);
    }

    String syncName() {
        return settings().get(Keys.NAME);
    }

    /** Whether the target records when each change happened. */
    boolean carriesTimes() {
        return new ShapeRules(settings()).keeping(table.name()).carriesTimes();
    }

    /** Opens the target without a pool, whose spare connection would double what a wide job takes from the server. */
    Target connect() {
        PgDriver.hideIfRelocated();
        Settings settings = settings();
        return Target.open(
                settings, Engines.newResources().withDataSource(Connections.dataSource(settings.get(Keys.TARGET_URL))));
    }

    private static Column column(RowType.RowField field) {
        Column column = Column.of(
                field.getName(), FlinkType.of(field.getType(), field.getName()).sql());
        return field.getType().isNullable() ? column : column.notNull();
    }
}

package io.copysync.source.mysql.binlog;

import static java.util.Objects.requireNonNullElse;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.source.mysql.catalog.ColumnDefinition;
import io.copysync.source.mysql.catalog.MySqlFingerprint;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.sql.ColumnKind;
import java.util.ArrayList;
import java.util.List;

/** A table as one of its eras logged it, in the form that {@link Drain#change} takes. */
record LoggedShape(Table table, TableDefinition definition, MySqlFingerprint.Era era) {
    static LoggedShape of(Table today, TableDefinition definition, MySqlFingerprint.Era era) {
        List<Column> columns = new ArrayList<>(today.columns());
        List<ColumnDefinition> definitions = new ArrayList<>(definition.columns());
        List<String> becomes = new ArrayList<>(era.becomes());
        for (int cell = 0; cell < becomes.size(); cell++) {
            ColumnDefinition then = era.columns().get(cell);
            int place = definition.indexOf(becomes.get(cell));
            if (place >= 0) {
                columns.set(
                        place, columns.get(place).withType(then.targetType()).withSourceType(then.sourceType()));
                definitions.set(place, then.named(becomes.get(cell)));
            } else if (then.kind() != ColumnKind.UNKNOWN
                    && definitions.stream().noneMatch(other -> other.name().equalsIgnoreCase(then.name()))) {
                columns.add(Column.of(then.name(), then.targetType()).withSourceType(then.sourceType()));
                definitions.add(then);
                becomes.set(cell, then.name());
            }
        }
        List<String> key = requireNonNullElse(era.key(), today.key());
        if (key.contains("") || !becomes.containsAll(key)) {
            throw new RowDecoder.Unreadable("some of its logged rows lack a column of its key");
        }
        return new LoggedShape(
                new Table(today.name(), columns, key),
                new TableDefinition(
                        definition.name(),
                        definitions,
                        key,
                        definition.keyIndex(),
                        definition.engine(),
                        definition.versioned(),
                        definition.foreignKeys()),
                new MySqlFingerprint.Era(era.until(), era.name(), era.columns(), becomes, era.fills()));
    }
}

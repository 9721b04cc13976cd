package io.copysync.filter;

import io.copysync.SettingsException;
import io.copysync.event.Column;
import io.copysync.event.TableName;
import java.util.List;

/**
 * A table's condition, once a PostgreSQL server has accepted it.
 *
 * @param sql one expression in parentheses
 * @param inputs the columns that it reads
 */
record Condition(TableName table, String sql, List<Input> inputs) {
    /**
     * A column that a condition reads.
     *
     * @param type its type and collation in the server that has accepted the condition
     */
    record Input(Column column, String type) {
        String name() {
            return column.name();
        }
    }

    static SettingsException refusal(TableName table, String reason) {
        return refusal(
                table,
                reason,
                "Correct table." + table
                        + ".where. It must be one immutable condition over the row's own columns, with no"
                        + " subquery and nothing like now().");
    }

    static SettingsException refusal(TableName table, String reason, String fix) {
        return new SettingsException("Cannot filter " + table + ": " + reason + ".\n" + fix);
    }
}

package io.copysync.target.footprint;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.postgres.TypeSql;
import io.copysync.target.schema.GeneratedValues;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;

/**
 * Takes back a collation that the sync gave a column for a generated one's sake, once the source has the default again. One
 * that a user has chosen stays.
 */
public final class InputCollations {
    private InputCollations() {}

    /** The shape that the table must be able to hold. */
    public static Table restored(Table wanted, TargetTable found, Footprints footprints) throws SQLException {
        List<Column> columns = new ArrayList<>();
        for (Column column : wanted.columns()) {
            TargetTable.Attribute attribute = found.attributes().get(column.name());
            boolean outdated = attribute != null
                    && attribute.declared().collation() != null
                    && column.collation() == null
                    && wanted.columns().stream()
                            .anyMatch(reader -> GeneratedValues.reads(reader.generation(), column.name()))
                    && footprints.hasMade(found, attribute);
            columns.add(outdated ? column.withCollation(TypeSql.DEFAULT_COLLATION) : column);
        }
        return new Table(wanted.name(), columns, wanted.key(), wanted.types()).keeping(wanted.keeping());
    }
}

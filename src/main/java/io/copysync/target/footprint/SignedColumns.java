package io.copysync.target.footprint;

import static java.util.Objects.requireNonNull;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.postgres.PgType;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.regex.Pattern;

/**
 * Lets an unsigned column go into the signed one that a user has made for it. The target then refuses a value that does
 * not fit. A column that the sync has made is widened instead.
 */
public final class SignedColumns {
    private static final Pattern UNSIGNED = Pattern.compile("(tiny|small|medium|big)?int(\\(\\d+\\))? unsigned.*");

    private SignedColumns() {}

    /** The shape that the table must be able to hold. */
    public static Table asMade(Table wanted, TargetTable found, Footprints footprints) throws SQLException {
        List<Column> columns = new ArrayList<>();
        for (Column column : wanted.columns()) {
            TargetTable.Attribute attribute = found.attributes().get(column.name());
            boolean stays = attribute != null
                    && UNSIGNED.matcher(Objects.toString(column.sourceType(), ""))
                            .matches()
                    && PgType.parse(attribute.baseType()).isInteger()
                    && !footprints.hasMade(found, attribute);
            columns.add(
                    stays
                            ? new Column(
                                    column.name(), requireNonNull(attribute).baseType(), column.nullable(), null, null)
                            : column);
        }
        return new Table(wanted.name(), columns, wanted.key(), wanted.types()).keeping(wanted.keeping());
    }
}

package io.copysync.migrate.mysql;

import io.copysync.event.Column;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.postgres.Sql;
import io.copysync.shape.TablePlan;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.MySqlType;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A column in the source and in the target.
 *
 * @param collation in the source; empty if it has none
 */
record SyncedColumn(TablePlan table, String name, MySqlType type, String collation, Column target) {
    private static final Pattern COLLATION = Pattern.compile(" collate (\\w+)$");

    /** Empty if the column is excluded, or newer than the plan. MySQL ignores case in column names. */
    static Optional<SyncedColumn> find(TablePlan table, String name) {
        return table.source().columns().stream()
                .filter(column -> column.name().equalsIgnoreCase(name))
                .findFirst()
                .flatMap(column -> of(table, column));
    }

    /** The column that an object needs. */
    static SyncedColumn require(TablePlan table, String name) {
        return find(table, name)
                .orElseThrow(() -> new Untranslatable(
                        "the column " + name + " of " + table.source().name() + " is not synced"));
    }

    private static Optional<SyncedColumn> of(TablePlan table, Column source) {
        String spelled = Objects.toString(source.sourceType(), "");
        Matcher collated = COLLATION.matcher(spelled);
        String collation = collated.find() ? collated.group(1) : "";
        return table.targetColumn(source.name())
                .flatMap(target -> MySqlType.parse(spelled)
                        .map(type -> new SyncedColumn(table, source.name(), type, collation, target)));
    }

    ColumnKind kind() {
        return type.kind();
    }

    PgType targetType() {
        return PgType.parse(target.type());
    }

    String quoted() {
        return Sql.quote(target.name());
    }

    boolean isConverted() {
        return table.converts(name);
    }

    /** Its type and time zone, if it is converted. Two columns hold a value alike if these are equal. */
    Optional<String> conversion() {
        return Optional.ofNullable(table.rules().conversions().get(target.name()));
    }

    boolean isTextInTarget() {
        return targetType().family() == Family.TEXT;
    }

    boolean isNumberInTarget() {
        return targetType().family() == Family.INTEGER || targetType().family() == Family.DECIMAL;
    }

    boolean ignoresCase() {
        return collation.endsWith("_ci");
    }

    /** Whether comparisons ignore the spaces at a text's end. */
    boolean padsWithSpaces() {
        return !collation.contains("_0900_") && !collation.contains("nopad");
    }

    /** Whether the catalog may have printed a question mark in place of a character of this text. */
    boolean mayBeGarbled(String text) {
        return text.contains("?") && collation.matches("(utf8mb4|utf16|utf32|gb18030).*");
    }

    @Override
    public String toString() {
        return table.source().name() + "." + name;
    }
}

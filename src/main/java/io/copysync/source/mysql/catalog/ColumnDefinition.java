package io.copysync.source.mysql.catalog;

import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.MySqlType;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A column as {@code information_schema} describes it.
 *
 * @param type in full, such as {@code int(10) unsigned}
 * @param length the most characters or bytes of a string, or digits or bits of a number
 * @param scale the digits after the point, of a number or a time
 * @param generation the expression of a generated column, or empty
 */
public record ColumnDefinition(
        String name,
        String dataType,
        String type,
        boolean nullable,
        String collation,
        long length,
        int scale,
        String generation,
        boolean autoIncrement) {

    /** A column that has since been dropped, and whose definition the catalog therefore does not tell. */
    static ColumnDefinition unknown(String name) {
        return new ColumnDefinition(name, "", "", true, "", 0, 0, "", false);
    }

    /** A column as a statement has defined it. Empty for a type of which a statement does not tell all that reading it takes. */
    static Optional<ColumnDefinition> stated(String name, MySqlType type, String collation) {
        boolean complete = switch (type.kind()) {
            case INTEGER, FLOAT, DOUBLE, YEAR, DATE, DATETIME, TIMESTAMP, TIME -> true;
            case DECIMAL -> type.length() > 0;
            case TEXT -> !collation.isEmpty();
            default -> false;
        };
        String spelled = type.name() + (type.unsigned() ? " unsigned" : "");
        return Optional.of(new ColumnDefinition(
                        name,
                        type.name(),
                        spelled,
                        true,
                        type.kind() == ColumnKind.TEXT ? collation : "",
                        type.length(),
                        type.scale(),
                        "",
                        false))
                .filter(column -> complete);
    }

    public ColumnDefinition named(String other) {
        return new ColumnDefinition(
                other, dataType, type, nullable, collation, length, scale, generation, autoIncrement);
    }

    public ColumnKind kind() {
        return ColumnKind.of(dataType);
    }

    public String charset() {
        int end = collation.indexOf('_');
        return end < 0 ? "binary" : collation.substring(0, end);
    }

    public boolean unsigned() {
        return type.contains(" unsigned");
    }

    public int bits() {
        return sqlType().bits();
    }

    /** The labels of an {@code ENUM} or {@code SET}, with a question mark for each character beyond U+FFFF. */
    public List<String> labels() {
        return MySqlType.parse(type).map(MySqlType::labels).orElse(List.of());
    }

    /** The type with its collation, as the user's type rules match it. */
    public String sourceType() {
        return collation.isEmpty() ? type : type + " collate " + collation;
    }

    public String targetType() {
        return sqlType().targetType();
    }

    /** Whether changing a column from the older definition to this one leaves each value as it was. */
    boolean keepsValuesOf(ColumnDefinition older) {
        if (kind() != older.kind()
                || (older.nullable && !nullable)
                || (autoIncrement && !older.autoIncrement)
                || !generation.equals(older.generation)) {
            return false;
        }
        boolean sameCharset = charset().equals(older.charset());
        if (type.equals(older.type) && sameCharset) {
            return true;
        }
        boolean holdsCharacters =
                sameCharset || (charset().equals("utf8mb4") && !older.charset().equals("binary"));
        return switch (kind()) {
            case INTEGER ->
                (unsigned() == older.unsigned() ? bits() >= older.bits() : !unsigned() && bits() > older.bits())
                        // BIGINT UNSIGNED is read as a BigDecimal and the other integers as a Long, and the two never
                        // compare equal.
                        && targetType().startsWith("numeric")
                                == older.targetType().startsWith("numeric");
            case DECIMAL ->
                scale >= older.scale
                        && length - scale >= older.length - older.scale
                        && (older.unsigned() || !unsigned());
            case DATETIME, TIMESTAMP, TIME -> scale >= older.scale;
            case TEXT -> {
                boolean sameUnit = countsCharacters() || (sameCharset && !older.countsCharacters());
                yield holdsCharacters
                        && (!dataType.equals("char") || older.dataType.equals("char"))
                        && length >= older.length * (sameUnit ? 1 : 4);
            }
            case BINARY -> !dataType.equals("binary") && length >= older.length;
            case ENUM -> holdsCharacters && labels().containsAll(older.labels());
            // A set's text lists its members in the order of the labels.
            case SET -> holdsCharacters && Collections.indexOfSubList(labels(), older.labels()) >= 0;
            default -> false;
        };
    }

    private MySqlType sqlType() {
        return new MySqlType(dataType, unsigned(), length, scale, List.of());
    }

    private boolean countsCharacters() {
        return dataType.endsWith("char");
    }
}

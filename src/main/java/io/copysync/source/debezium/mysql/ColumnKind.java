package io.copysync.source.debezium.mysql;

import com.github.shyiko.mysql.binlog.event.deserialization.ColumnType;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/** The source's types, in families that are read in the same way. */
enum ColumnKind {
    INTEGER("tinyint smallint mediumint int bigint", "%s"),
    DECIMAL("decimal", "%s"),
    // The server prints a float with six digits, and a double with no more decimals than its column has.
    FLOAT("float", "%s * 1e0"),
    DOUBLE("double", "%s * 1e0"),
    BIT("bit", "BIN(%s)"),
    YEAR("year", "%s + 0"),
    DATE("date", "CAST(%s AS BINARY)"),
    DATETIME("datetime", "CAST(%s AS BINARY)"),
    TIMESTAMP("timestamp", "CAST(%s AS BINARY)"),
    TIME("time", "CAST(%s AS BINARY)"),
    TEXT("char varchar tinytext text mediumtext longtext", "%s"),
    BINARY("binary varbinary tinyblob blob mediumblob longblob", "%s"),
    ENUM("enum", "%s"),
    SET("set", "%s"),
    JSON("json", "%s"),
    GEOMETRY(
            "geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection geomcollection",
            "%s"),
    UUID("uuid", "CAST(CAST(%s AS CHAR) AS BINARY)"),
    INET("inet4 inet6", "CAST(%s AS BINARY)"),
    VECTOR("vector", "%s"),
    UNKNOWN("", "%s");

    private final String names;
    private final String selection;

    ColumnKind(String names, String selection) {
        this.names = " " + names + " ";
        this.selection = selection;
    }

    static ColumnKind of(String dataType) {
        return Stream.of(values())
                .filter(kind -> kind.names.contains(" " + dataType + " "))
                .findFirst()
                .orElse(UNKNOWN);
    }

    /** The expression that reads a column of this kind without loss. */
    String select(String column) {
        return selection.formatted(Server.quote(column));
    }

    /** Whether the binlog may hold a column of this kind as that type. */
    boolean isLoggedAs(ColumnType type) {
        return switch (type) {
            case TINY, SHORT, INT24, LONG, LONGLONG -> this == INTEGER;
            case NEWDECIMAL -> this == DECIMAL;
            case FLOAT -> this == FLOAT;
            case DOUBLE -> this == DOUBLE;
            case BIT -> this == BIT;
            case YEAR -> this == YEAR;
            case DATE -> this == DATE;
            case DATETIME_V2 -> this == DATETIME;
            case TIMESTAMP_V2 -> this == TIMESTAMP;
            case TIME_V2 -> this == TIME;
            case STRING -> List.of(TEXT, BINARY, ENUM, SET, UUID, INET).contains(this);
            case VARCHAR, BLOB -> this == TEXT || this == BINARY || this == VECTOR;
            case JSON -> this == JSON;
            case GEOMETRY -> this == GEOMETRY;
            case VECTOR -> this == VECTOR;
            default -> false;
        };
    }
}

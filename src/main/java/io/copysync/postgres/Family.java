package io.copysync.postgres;

import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * The groups of PostgreSQL types whose values are handled alike. Each lists its built-in types: a type's name as {@code
 * format_type} prints it, and then the other names that SQL allows for it.
 */
public enum Family {
    BOOLEAN("boolean, bool"),
    INTEGER("smallint, int2; integer, int, int4; bigint, int8"),
    DECIMAL("numeric, decimal"),
    FLOAT("real, float4; double precision, float8, float"),
    BITS("bit"),
    TEXT("text; character varying, varchar, char varying; character, char"),
    BYTES("bytea"),
    UUID("uuid"),
    DATE("date"),
    TIMESTAMP("timestamp without time zone, timestamp"),
    INSTANT("timestamp with time zone, timestamptz"),
    TIME("time without time zone, time"),
    INTERVAL("interval"),
    JSON("json; jsonb"),
    /** Built-in types whose input function refuses what it cannot keep. */
    PARSED("inet; cidr; macaddr; xml"),
    /** An enum, a domain or an extension's type. */
    NAMED(""),
    ARRAY(""),
    /** These, and every built-in type that is not listed. */
    OTHER("bit varying, varbit; time with time zone, timetz; money");

    private static final Map<String, Family> BY_NAME = new HashMap<>();
    private static final Map<String, String> PRINTED_NAMES = new HashMap<>();

    static {
        for (Family family : values()) {
            for (String type : family.types.isEmpty() ? new String[0] : family.types.split("; ", -1)) {
                String[] names = type.split(", ", -1);
                BY_NAME.put(names[0], family);
                for (String name : names) {
                    PRINTED_NAMES.put(name, names[0]);
                }
            }
        }
    }

    private final String types;

    Family(String types) {
        this.types = types;
    }

    /** The name that {@code format_type} prints for any name of a listed type. */
    public static Optional<String> printedName(String name) {
        return Optional.ofNullable(PRINTED_NAMES.get(name));
    }

    static Family of(PgType type) {
        return type.array() ? ARRAY : type.isQualified() ? NAMED : BY_NAME.getOrDefault(type.base(), OTHER);
    }

    public boolean isNumber() {
        return this == INTEGER || this == DECIMAL || this == FLOAT;
    }

    public boolean isDated() {
        return this == DATE || this == TIMESTAMP || this == INSTANT;
    }
}

package io.copysync.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;

/** The settings that give columns another name or type in the target. */
public final class ColumnKeys {
    private static final int NAME_BYTES = 63;

    private static final ValueType<TypeChoice> TYPE_CHOICE =
            new ValueType<>("a type such as boolean, text[], enum or timestamptz at Europe/Paris", TypeChoice::parse);

    public static final Setting<String> RENAME = new Setting<>(
            "column.*.rename",
            new ValueType<>("a name of up to 63 bytes", ColumnKeys::name),
            null,
            "The target's name for this source column, which is given as column, table.column or schema.table.column.",
            Affects.NAMES);
    public static final Setting<TypeChoice> COLUMN_TYPE = new Setting<>(
            "column.*.type",
            TYPE_CHOICE,
            null,
            "The target's type for this source column. A value that it cannot hold exactly is refused.",
            Affects.TYPES);
    public static final Setting<TypeChoice> TYPE = new Setting<>(
            "type.*",
            TYPE_CHOICE,
            null,
            "The target's type for every column of this source type, as in type.tinyint(1)=boolean.",
            Affects.TYPES);

    private ColumnKeys() {}

    static List<Setting<?>> all() {
        return List.of(RENAME, COLUMN_TYPE, TYPE);
    }

    private static String name(String text) {
        if (text.isBlank() || text.indexOf('\0') >= 0 || text.strip().getBytes(UTF_8).length > NAME_BYTES) {
            throw new IllegalArgumentException();
        }
        return text.strip();
    }
}

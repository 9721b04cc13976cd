package io.copysync.target.dialect;

import io.copysync.SettingsException;
import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The storage that the user's settings ask for one table. The dialect chooses whatever is empty or null. */
record Layout(
        Table table,
        TableName source,
        WriteMode mode,
        @Nullable String accessMethod,
        Placement placement,
        List<String> distribution,
        List<SortColumn> sortKey,
        @Nullable Partitioning partitioning,
        @Nullable Integer tablets,
        Map<String, String> options) {

    enum Placement {
        DEFAULT,
        /** By the {@link Layout#distribution} columns. */
        HASH,
        RANDOM,
        REPLICATED,
        RANGE,
        COLOCATED
    }

    record SortColumn(String name, boolean descending) {}

    private static final Map<String, Placement> WORDS = Map.of(
            "random", Placement.RANDOM,
            "replicated", Placement.REPLICATED,
            "range", Placement.RANGE,
            "colocated", Placement.COLOCATED);
    private static final Pattern DIRECTION = Pattern.compile("(?i)\\s+(asc|desc)$");

    static Layout of(Settings settings, Table table, TableName source) {
        List<String> given = settings.forTable(StorageKeys.DISTRIBUTION, source).orElse(List.of());
        Placement placement = given.isEmpty()
                ? Placement.DEFAULT
                : WORDS.getOrDefault(String.join(",", given).toLowerCase(Locale.ROOT), Placement.HASH);
        List<String> distribution = placement != Placement.HASH
                ? List.of()
                : given.stream()
                        .map(name -> column(table, source, "distribution", name))
                        .toList();
        List<SortColumn> sortKey = settings.forTable(StorageKeys.SORT_KEY, source).orElse(List.of()).stream()
                .map(text -> new SortColumn(
                        column(
                                table,
                                source,
                                "sort-key",
                                DIRECTION.matcher(text).replaceFirst("")),
                        text.matches("(?is).*\\sdesc")))
                .toList();
        return new Layout(
                table,
                source,
                settings.forTable(StorageKeys.TABLE_WRITE_MODE, source).orElse(settings.get(StorageKeys.WRITE_MODE)),
                settings.forTable(StorageKeys.ACCESS_METHOD, source)
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .orElse(null),
                placement,
                distribution,
                sortKey,
                Partitioning.of(settings, source).orElse(null),
                settings.forTable(StorageKeys.TABLETS, source).orElse(null),
                settings.forTable(StorageKeys.OPTIONS, source).orElse(Map.of()));
    }

    /** This layout without anything that only another engine would understand. */
    Layout plain() {
        return new Layout(table, source, mode, null, Placement.DEFAULT, List.of(), List.of(), null, null, Map.of());
    }

    /** Merges default options, each written as {@code name=value}, with the user's, which take precedence. */
    Map<String, String> optionsOver(String... defaults) {
        Map<String, String> all = new LinkedHashMap<>();
        Stream.of(defaults).map(option -> option.split("=", 2)).forEach(option -> all.put(option[0], option[1]));
        all.putAll(options);
        return all;
    }

    /** Whether the key holds every column that places a row, as a unique index requires. */
    boolean keyPlacesRows() {
        return placement != Placement.RANDOM
                && table.key().containsAll(distribution)
                && (partitioning == null || partitioning.usesOnly(table.key()));
    }

    SettingsException mistake(String setting, String text) {
        return mistake(source, setting, text);
    }

    static SettingsException mistake(TableName source, String setting, String text) {
        return new SettingsException("table." + source + "." + setting + " " + text);
    }

    /** The column of this exact name, or else the only one that differs in letter case or quotes. */
    private static String column(Table table, TableName source, String setting, String name) {
        if (table.columnNames().contains(name)) {
            return name;
        }
        List<String> alike = table.columnNames().stream()
                .filter(column ->
                        column.equalsIgnoreCase(name) || Sql.quote(column).equals(name))
                .toList();
        if (alike.size() != 1) {
            throw mistake(
                    source,
                    setting,
                    "names the column '%s', but %s has %s.".formatted(name, table.name(), table.columnNames()));
        }
        return alike.get(0);
    }
}

package io.copysync.property;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.property.SourceTable.Role;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The rules that a trial's user writes, and what they should do to a row. Each spells out one table, as it is called now. */
record Rules(Set<Feature> features) {
    /** Starts every value that must never reach the target or any output. */
    static final String MARK = "HIDDEN";

    static final String SECRET = "pepper";

    private static final Map<Role, String> MASKS =
            Map.of(Role.CARD, "last-2", Role.HASHED, "hash", Role.REDACTED, "redact", Role.NULLED, "null");

    boolean has(Feature feature) {
        return features.contains(feature);
    }

    /** The masks, filters and exclusions for these tables. */
    Map<String, String> hiding(List<SourceTable> tables) {
        Map<String, String> settings = new TreeMap<>();
        for (SourceTable table : tables) {
            if (table.isExcluded()) {
                settings.merge("tables.exclude", table.qualified(), Rules::union);
                continue;
            }
            if (has(Feature.MASKS)) {
                // A table that looks like an excluded one waits until it is included by name.
                settings.merge("tables.include", "*," + table.qualified(), Rules::union);
            }
            if (has(Feature.FILTER)) {
                settings.put("table." + table.qualified() + ".where", condition(table));
            }
            for (String column : table.columns()) {
                if (isExcluded(column)) {
                    settings.merge("table." + table.qualified() + ".exclude-columns", column, Rules::union);
                } else if (isMasked(column)) {
                    settings.put("column." + table.qualified() + "." + column + ".mask", MASKS.get(Role.of(column)));
                } else if (has(Feature.MASKS) && Role.of(column) == Role.EXTRA) {
                    // A column that came when a hidden one went waits for this.
                    settings.put("column." + table.qualified() + "." + column + ".mask", "none");
                }
            }
        }
        return settings;
    }

    /** The newer rules, with those of the older that they do not replace. */
    static Map<String, String> added(Map<String, String> older, Map<String, String> newer) {
        Map<String, String> all = new TreeMap<>(older);
        newer.forEach((key, value) -> all.merge(key, value, key.contains("clude") ? Rules::union : (old, now) -> now));
        return all;
    }

    String condition(SourceTable table) {
        return has(Feature.FILTER) ? table.the(Role.TENANT) + " = 1 and card <> '" + MARK + " person'" : "true";
    }

    boolean hides(String column) {
        return isMasked(column) || isExcluded(column);
    }

    List<String> syncedColumns(SourceTable table) {
        return table.columns().stream().filter(column -> !isExcluded(column)).toList();
    }

    /** What the target should have for a row of the source. */
    List<String> masked(List<String> columns, List<String> row) {
        List<String> masked = new ArrayList<>();
        for (int i = 0; i < columns.size(); i++) {
            String value = row.get(i);
            masked.add(
                    !isMasked(columns.get(i)) || value.equals("null")
                            ? value
                            : switch (Role.of(columns.get(i))) {
                                case CARD -> "*".repeat(value.length() - 2) + value.substring(value.length() - 2);
                                case HASHED -> hash(value);
                                case REDACTED -> "***";
                                default -> "null";
                            });
        }
        return masked;
    }

    private boolean isMasked(String column) {
        return has(Feature.MASKS) && MASKS.containsKey(Role.of(column));
    }

    private boolean isExcluded(String column) {
        return has(Feature.MASKS) && Set.of(Role.EXCLUDED, Role.GENERATED).contains(Role.of(column));
    }

    private static String union(String list, String other) {
        return Stream.of((list + "," + other).split(",", -1)).distinct().collect(Collectors.joining(","));
    }

    private static String hash(String value) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(SECRET.getBytes(UTF_8), "HmacSHA256"));
            return HexFormat.of().formatHex(mac.doFinal(value.getBytes(UTF_8)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}

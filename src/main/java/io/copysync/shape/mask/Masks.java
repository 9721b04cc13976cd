package io.copysync.shape.mask;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.SettingsException;
import io.copysync.config.Glob;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** The user's {@code column.*.mask} rules. They ignore letter case, so that a misspelled name does not unmask a column. */
public final class Masks {
    private static final String ALGORITHM = "HmacSHA256";
    private static final String TEXT = "text";

    /** The mask by pattern, in the user's order. */
    private final Map<String, String> rules = new LinkedHashMap<>();

    /** The patterns of the rules that say {@code none}. */
    private final List<String> clear = new ArrayList<>();

    private final boolean hasSecret;

    /** Snapshots are read on several threads, and a Mac is not thread-safe. */
    private final ThreadLocal<Mac> macs;

    public Masks(Settings settings) {
        settings.each(PrivacyKeys.MASK).forEach((pattern, kind) -> {
            if (kind.equalsIgnoreCase("none")) {
                clear.add(pattern);
            } else {
                rules.put(pattern, lower(kind));
            }
        });
        String secret = settings.find(PrivacyKeys.SECRET).orElse("");
        if (secret.isEmpty() && rules.containsValue("hash")) {
            throw new SettingsException("The mask hash needs a secret, or anyone could hash likely values and compare."
                    + "\nGive a long random text:  --set mask.secret=TEXT");
        }
        this.hasSecret = !secret.isEmpty();
        this.macs = ThreadLocal.withInitial(() -> newMac(secret));
    }

    public boolean isEmpty() {
        return rules.isEmpty();
    }

    public boolean masks(TableName table, String column) {
        return winner(table, column).isPresent();
    }

    /** The column's mask as the user wrote it, in lower case. */
    public Optional<String> rule(TableName table, String column) {
        return winner(table, column).map(Map.Entry::getValue);
    }

    /** Whether a rule says that this column may pass in the clear. */
    public boolean clears(TableName table, String column) {
        return !masks(table, column) && clearing(table, column).findAny().isPresent();
    }

    /** Whether the rule that masks or clears this column is for certain tables, and not for the column's name alone. */
    public boolean namesTable(TableName table, String column) {
        return winner(table, column)
                .map(rule -> Stream.of(rule.getKey()))
                .orElseGet(() -> clearing(table, column))
                .anyMatch(pattern -> pattern.matches(".*[^*.].*\\.[^.]*"));
    }

    /**
     * The mask for a column, if it has one that has not been applied yet.
     *
     * @param inKey whether the column is part of its table's key
     */
    public Optional<Mask> of(TableName table, Column column, boolean inKey) {
        Optional<Mask> mask = rule(table, column.name()).map(kind -> create(kind, column));
        if (mask.isEmpty()) {
            return mask;
        }
        String place = table + "." + column.name();
        if (inKey && !mask.get().label().startsWith(Mask.LABEL + "hash")) {
            throw new SettingsException(
                    place + " is part of the key, and the " + mask.get().label()
                            + " would make different keys equal.\nUse:  --set column." + place + ".mask=hash");
        }
        String recorded = column.sourceType();
        if (recorded == null || !recorded.startsWith(Mask.LABEL)) {
            return mask;
        }
        if (!recorded.equals(mask.get().label())) {
            throw new SettingsException(place + " was recorded with another mask or secret, and its clear values are"
                    + " gone.\nRemove its mask from the replay, or record again.");
        }
        return Optional.empty();
    }

    /**
     * The mask with this label, for values that the target has stored in the clear and has cast to text. Empty if it is a
     * hash under a secret that these settings lack.
     */
    public Optional<Mask> forStored(String label, String clearType) {
        if (Mask.isHash(label) && !hasSecret) {
            return Optional.empty();
        }
        Mask mask =
                create(Mask.isHash(label) ? "hash" : label.substring(Mask.LABEL.length()), Column.of("", clearType));
        UnaryOperator<String> asInSource = ValueText.fromStored(clearType);
        return Optional.of(new Mask(label, mask.type(), text -> mask.function().apply(asInSource.apply((String) text))))
                .filter(same -> mask.label().equals(label));
    }

    /** The keys of the rules that mask something. */
    public List<String> keys() {
        return rules.keySet().stream().map(PrivacyKeys.MASK::keyFor).toList();
    }

    public List<String> keysMatching(Table table) {
        return rules.keySet().stream()
                .filter(pattern -> matchesAny(pattern, table))
                .map(PrivacyKeys.MASK::keyFor)
                .toList();
    }

    /** A finding for each rule that matches no column of a source's tables. */
    public List<Finding> check(List<Table> tables, Set<String> matchedBefore) {
        return rules.keySet().stream()
                .filter(pattern -> tables.stream().noneMatch(table -> matchesAny(pattern, table)))
                .map(pattern -> unmatched(pattern, matchedBefore))
                .toList();
    }

    /** A finding for each rule that spells out this table of a log and a column that it lacks. */
    public List<Finding> checkLogTable(Table table, Set<String> matchedBefore) {
        return rules.keySet().stream()
                .filter(pattern -> pattern.contains(".") && !pattern.contains("*"))
                .filter(pattern -> matches(pattern, table.name(), columnPart(pattern)) && !matchesAny(pattern, table))
                .map(pattern -> unmatched(pattern, matchedBefore))
                .toList();
    }

    /** A rule is no typing mistake if it has matched before, or has a star in its column. */
    private static Finding unmatched(String pattern, Set<String> matchedBefore) {
        String text = "column." + pattern + ".mask matches no synced column, so it would mask nothing.";
        String fix = "Correct the name, or end the column's name with * if it is yet to come.";
        return columnPart(pattern).contains("*") || matchedBefore.contains(PrivacyKeys.MASK.keyFor(pattern))
                ? Finding.warning(text, fix)
                : Finding.problem(text, fix);
    }

    /** The rule {@code none} wins only if it names the column more exactly than every mask does, wherever it stands. */
    private Optional<Map.Entry<String, String>> winner(TableName table, String column) {
        List<Map.Entry<String, String>> fitting = rules.entrySet().stream()
                .filter(rule -> matches(rule.getKey(), table, column))
                .toList();
        long cleared = clearing(table, column).mapToLong(Masks::exactness).max().orElse(-1);
        return fitting.stream().allMatch(rule -> exactness(rule.getKey()) < cleared)
                ? Optional.empty()
                : Optional.of(fitting.get(fitting.size() - 1));
    }

    private Stream<String> clearing(TableName table, String column) {
        return clear.stream().filter(pattern -> matches(pattern, table, column));
    }

    /** How many of a column's three names a pattern spells out. */
    private static long exactness(String pattern) {
        return Stream.of(pattern.split("\\."))
                .filter(part -> !part.contains("*"))
                .count();
    }

    private Mask create(String kind, Column column) {
        String label = Mask.LABEL + kind;
        Function<Object, String> text = ValueText.forType(column.type());
        return switch (kind) {
            case "null" -> new Mask(label, column.type(), value -> null);
            case "redact" -> new Mask(label, TEXT, value -> Mask.REDACTED);
            case "hash" -> new Mask(label + " " + hash(label).substring(0, 8), TEXT, value -> hash(text.apply(value)));
            default -> {
                int shown = Integer.parseInt(kind.substring("last-".length()));
                yield new Mask(label, TEXT, value -> last(text.apply(value), shown));
            }
        };
    }

    private String hash(String text) {
        return HexFormat.of().formatHex(macs.get().doFinal(text.getBytes(UTF_8)));
    }

    /** A value that is no longer than the part to be shown is hidden whole. */
    private static String last(String text, int shown) {
        int length = text.codePointCount(0, text.length());
        return length <= shown
                ? "*".repeat(length)
                : "*".repeat(length - shown) + text.substring(text.offsetByCodePoints(text.length(), -shown));
    }

    private static boolean matchesAny(String pattern, Table table) {
        return table.columnNames().stream().anyMatch(column -> matches(pattern, table.name(), column));
    }

    /** A pattern reaches the table's name only if it has a dot, and the schema's only if it has two. */
    public static boolean matches(String pattern, TableName table, String column) {
        long dots = pattern.chars().filter(c -> c == '.').count();
        return Stream.of(column, table.name() + "." + column, table + "." + column)
                .limit(dots + 1)
                .anyMatch(name -> Glob.matches(lower(pattern), lower(name)));
    }

    private static String columnPart(String pattern) {
        return pattern.substring(pattern.lastIndexOf('.') + 1);
    }

    private static String lower(String text) {
        return text.toLowerCase(Locale.ROOT);
    }

    private static Mac newMac(String secret) {
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(secret.getBytes(UTF_8), ALGORITHM));
            return mac;
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("Every Java platform has " + ALGORITHM, e);
        }
    }
}

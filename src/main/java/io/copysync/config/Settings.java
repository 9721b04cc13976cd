package io.copysync.config;

import io.copysync.SettingsException;
import io.copysync.event.TableName;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** A user's settings, every key known and every value checked. Immutable. */
public final class Settings {
    private final Map<String, String> values = new LinkedHashMap<>();

    private boolean loosensRules;

    private Settings() {}

    /** Checks the given keys and values. Where a key comes twice, the later one counts. */
    public static Settings of(Map<String, String> given) {
        Settings settings = new Settings();
        given.forEach(settings::put);
        return settings;
    }

    public Settings with(String key, String value) {
        Settings copy = copy();
        copy.put(key, value);
        return copy;
    }

    /**
     * Gives up the stored rules that these settings lack. That is no setting, since one that was left in a file would
     * let every later mistake through.
     */
    public Settings looseningRules(boolean loosen) {
        Settings copy = copy();
        copy.loosensRules = loosen;
        return copy;
    }

    public boolean loosensRules() {
        return loosensRules;
    }

    /** These settings as the user gave them, and every other at its default. */
    public Settings only(List<Setting<?>> kept) {
        Settings copy = copy();
        copy.values
                .keySet()
                .removeIf(key ->
                        kept.stream().allMatch(setting -> setting.match(key).isEmpty()));
        return copy;
    }

    /** The keys that the user gave, in the user's order. */
    List<String> givenKeys() {
        return List.copyOf(values.keySet());
    }

    public boolean isGiven(Setting<?> setting) {
        return values.containsKey(setting.key());
    }

    /** The given keys that make a target table differ from its source table in one of these ways. */
    public List<String> keysAffecting(Set<Affects> ways) {
        return values.keySet().stream()
                .filter(key -> declaration(key)
                        .filter(setting -> ways.contains(setting.affects()))
                        .filter(setting -> setting.hasWildcard() || !Boolean.FALSE.equals(get(setting)))
                        .isPresent())
                .toList();
    }

    /** The given settings that choose or shape what is synced, fit to be shown: a filter comes without its condition. */
    public Map<String, String> rules() {
        List<Setting<?>> choosing = List.of(Keys.INCLUDE, Keys.EXCLUDE, Keys.SOURCE_PUBLICATION, Keys.TABLE_KEY);
        Map<String, String> rules = new LinkedHashMap<>();
        values.forEach((key, value) -> declaration(key)
                .filter(setting -> setting.affects() != Affects.NOTHING || choosing.contains(setting))
                .ifPresent(setting -> rules.put(key, setting.equals(PrivacyKeys.WHERE) ? "(not shown)" : value)));
        return rules;
    }

    /** The value or its default. A setting with neither is the user's mistake. */
    public <T> T get(Setting<T> setting) {
        return find(setting).orElseThrow(() -> missing(setting));
    }

    public <T> Optional<T> find(Setting<T> setting) {
        return Optional.ofNullable(values.getOrDefault(setting.key(), setting.fallback()))
                .map(setting.type().parser());
    }

    /** The values of a setting with a {@code *} in its key, by what stood in its place, in the user's order. */
    public <T> Map<String, T> each(Setting<T> setting) {
        Map<String, T> found = new LinkedHashMap<>();
        values.forEach((key, text) -> setting.match(key)
                .ifPresent(name -> found.put(name, setting.type().parser().apply(text))));
        return found;
    }

    /** The value of a {@code table.*} setting for one source table. The last pattern that matches counts. */
    public <T> Optional<T> forTable(Setting<T> setting, TableName table) {
        return allForTable(setting, table).values().stream().reduce((earlier, later) -> later);
    }

    /** Every value of a {@code table.*} setting that applies to a source table, by its pattern, in the user's order. */
    public <T> Map<String, T> allForTable(Setting<T> setting, TableName table) {
        Map<String, T> found = each(setting);
        found.keySet().removeIf(pattern -> !Glob.matches(pattern, table));
        return found;
    }

    private Settings copy() {
        Settings copy = new Settings();
        copy.values.putAll(values);
        copy.loosensRules = loosensRules;
        return copy;
    }

    static Optional<Setting<?>> declaration(String key) {
        return Keys.all().stream()
                .filter(setting -> setting.match(key.strip()).isPresent())
                .findFirst();
    }

    private void put(String key, String value) {
        Setting<?> setting = declaration(key)
                .orElseThrow(() -> new SettingsException("There is no setting '" + ServerUrl.hidePasswords(key)
                        + "'. Did you mean '" + nearest(key) + "'? To list them all, run:  copysync settings"));
        String name = setting.match(key.strip()).orElseThrow();
        if (PrivacyKeys.hiding().contains(setting) && value.replace(',', ' ').isBlank()) {
            throw new SettingsException(key + " is empty, so it would hide nothing. Give it a value, or remove it.");
        }
        if (setting.equals(PrivacyKeys.MASK) && value.equalsIgnoreCase("none") && name.matches(".*\\*[^.]*")) {
            throw new SettingsException(key + "=none must spell out its column, or it would let unknown ones pass.");
        }
        check(setting, key, value);
        values.remove(setting.keyFor(name));
        values.put(setting.keyFor(name), value);
    }

    private static void check(Setting<?> setting, String key, String value) {
        try {
            Object unused = setting.type().parser().apply(value);
        } catch (IllegalArgumentException e) {
            Optional<String> kind =
                    setting.type().equals(ValueType.URL) ? ServerUrl.unknownKind(value) : Optional.empty();
            if (kind.isPresent()) {
                throw new SettingsException(
                        key + " is a URL of the kind '" + kind.get() + "', which copysync does not know.\n"
                                + (setting.equals(Keys.SOURCE_URL)
                                        ? "It reads postgresql://, mysql:// and mariadb://. Read another database through its Debezium"
                                                + " connector, with source.debezium.connector.class, and Kafka through replay or the sink."
                                        : "Write postgresql://, also for Greenplum, YMatrix and YugabyteDB."));
            }
            String detail = setting.type().equals(ValueType.URL)
                    ? ". Write / and % in a password as %2F and %25."
                    : ", not '" + ServerUrl.hidePasswords(value) + "'.";
            throw new SettingsException(key + " must be " + setting.type().expected() + detail);
        }
    }

    private static SettingsException missing(Setting<?> setting) {
        String flag = setting.type().equals(ValueType.URL)
                ? "--" + setting.key().replace(".url", " URL")
                : "--set " + setting.key() + "=...";
        return new SettingsException(setting.key() + " is not set. Give " + flag + ", or a file with -c.");
    }

    private static String nearest(String key) {
        int first = key.indexOf('.');
        int last = key.lastIndexOf('.');
        String middle = first < last ? key.substring(first + 1, last) : "*";
        return Keys.all().stream()
                .map(setting -> setting.keyFor(middle))
                .min(Comparator.comparingInt(known -> Spelling.distance(key, known)))
                .orElseThrow();
    }
}

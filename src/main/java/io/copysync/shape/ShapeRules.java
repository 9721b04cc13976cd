package io.copysync.shape;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.SettingsException;
import io.copysync.config.Glob;
import io.copysync.config.Keys;
import io.copysync.config.PrivacyKeys;
import io.copysync.config.Settings;
import io.copysync.config.TypeChoice;
import io.copysync.event.Column;
import io.copysync.event.ForeignKey;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.shape.mask.Masks;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The user's rules for which tables and columns are synced, and under which names and types. It makes each table's plan. */
public final class ShapeRules {
    private static final int NAME_BYTES = 63;

    /** The names that PostgreSQL gives every table's system columns, and so refuses for any other. */
    private static final Set<String> SYSTEM_COLUMNS = Set.of("tableoid", "xmin", "xmax", "cmin", "cmax", "ctid");

    private final Settings settings;
    private final List<String> include;
    private final List<String> exclude;
    private final boolean lowerCase;
    private final ColumnRules columnRules;
    private final KeepRules keepRules;
    private final Masks masks;
    private final Conditions conditions;
    private final Map<TableName, Boolean> included = new ConcurrentHashMap<>();

    public ShapeRules(Settings settings) {
        this.settings = settings;
        this.include = settings.get(Keys.INCLUDE);
        this.exclude = settings.get(Keys.EXCLUDE);
        this.lowerCase = settings.get(Keys.LOWER_CASE);
        this.keepRules = new KeepRules(settings);
        this.columnRules = new ColumnRules(settings);
        this.masks = new Masks(settings);
        this.conditions = new Conditions(settings);
    }

    public Masks masks() {
        return masks;
    }

    public Conditions conditions() {
        return conditions;
    }

    /** Whether a table that the source has is synced. */
    public boolean includes(TableName table) {
        return included.computeIfAbsent(table, this::wouldInclude);
    }

    /** Whether the source's table of this name would be synced, if there were one. */
    public boolean wouldInclude(TableName table) {
        return include.stream().anyMatch(pattern -> Glob.matches(pattern, table))
                && exclude.stream().noneMatch(pattern -> Glob.matches(pattern, table));
    }

    /** Every source table that these rules have been asked about, included or not. */
    Set<TableName> tablesSeen() {
        return included.keySet();
    }

    /** Whether a column is synced. Every rule that fits the table counts, so that none lets through what another hides. */
    public boolean includes(TableName table, String column) {
        Predicate<List<String>> lists = list -> list.stream().anyMatch(pattern -> Glob.matches(pattern, column));
        return settings.allForTable(Keys.EXCLUDE_COLUMNS, table).values().stream()
                        .noneMatch(lists)
                && settings.allForTable(PrivacyKeys.INCLUDE_COLUMNS, table).values().stream()
                        .allMatch(lists);
    }

    /** The target's name for a source table. */
    public TableName name(TableName source) {
        String schema = settings.each(Keys.SCHEMA_RENAME).getOrDefault(source.schema(), fold(source.schema()));
        String name = fold(source.name());
        Optional<String> renamed = settings.forTable(Keys.TABLE_RENAME, source);
        if (renamed.isPresent()) {
            int dot = renamed.get().indexOf('.');
            schema = dot < 0 ? schema : renamed.get().substring(0, dot);
            name = renamed.get().substring(dot + 1);
        }
        if (schema.equals("copysync")) {
            throw new SettingsException(source + " would go to the schema copysync, which holds the sync's own state."
                    + "\nGive it another:  --set schema." + source.schema() + ".rename=NAME");
        }
        return new TableName(shorten(schema), shorten(name));
    }

    /** Where a source table's rows are in the target. */
    public TableShare share(TableName source) {
        return new TableShare(name(source), keeping(source).origin());
    }

    public Keeping keeping(TableName source) {
        return keepRules.of(source);
    }

    /** Whether any table may keep more than a mirror. */
    public boolean hasKeepRules() {
        return keepRules.exist();
    }

    KeepRules keepRules() {
        return keepRules;
    }

    /** The target's name for a source column. */
    public String column(TableName table, String source) {
        Optional<ColumnRules.Rule<String>> rule = columnRules.rename(table, source);
        if (rule.isPresent() && SYSTEM_COLUMNS.contains(rule.get().value())) {
            throw new SettingsException(rule.get().key() + " gives the name "
                    + rule.get().value() + ", which PostgreSQL keeps for a system column.\nChoose another.");
        }
        return rule.map(ColumnRules.Rule::value).orElseGet(() -> column(source));
    }

    /** A column's name if no rule renames it. One that is called like a system column gets an underscore at its end. */
    public String column(String source) {
        return isCalledLikeSystemColumn(source) ? plainName(source) + "_" : plainName(source);
    }

    /** The source's name for a column of the target, as far as a rule that spells it out tells. */
    public String sourceColumn(TableName table, String inTarget) {
        return columnRules.renamedTo(table, inTarget).orElse(inTarget);
    }

    /**
     * The type in which a change log must pass on a column's values, if a type rule applies to it. That is the stated
     * type or, if the log states none, the rule's own.
     *
     * @param stated the column as the log describes it
     */
    public Optional<String> inputType(TableName table, String column, @Nullable Column stated) {
        if (stated != null) {
            return columnRules.type(table, SourceType.of(stated, List.of())).map(rule -> stated.type());
        }
        return columnRules.type(table, column).map(ColumnRules.Rule::value).map(ShapeRules::untypedInput);
    }

    public ForeignKey map(ForeignKey key) {
        return new ForeignKey(
                name(key.child()),
                columns(key.child(), key.childColumns()),
                name(key.parent()),
                columns(key.parent(), key.parentColumns()),
                key.onDelete(),
                key.onUpdate());
    }

    /** The plan for a table that the target does not have, or for a use in which only names matter. */
    public TablePlan map(Table source) {
        return map(source, ReadyTypes.NONE);
    }

    /** Asks about the target's table only if the source's has a column that a ready table may hold in another type. */
    public TablePlan map(Table source, ReadyTypes ready) {
        return new TablePlanner(this, source, key(source), ready).plan();
    }

    /** The plans for tables that the target does not have. */
    public List<TablePlan> mapAll(List<Table> sources) {
        return mapAll(sources, ReadyTypes.NONE);
    }

    /** Maps tables that are synced together, and refuses two that would meet in the target. */
    public List<TablePlan> mapAll(List<Table> sources, ReadyTypes ready) {
        Map<TableShare, TableName> origins = new HashMap<>();
        sources.forEach(source -> refuseCollision(origins, source.name()));
        return sources.stream().map(source -> map(source, ready)).toList();
    }

    /** Adds a table to the source names by target name, unless another has its place. */
    public void refuseCollision(Map<TableShare, TableName> origins, TableName source) {
        TableName other = origins.putIfAbsent(share(source), source);
        if (other != null && !other.equals(source)) {
            throw new SettingsException(
                    "%s and %s would both be %s in the target.".formatted(other, source, name(source))
                            + "\nRename one:       --set table." + source + ".rename=NAME"
                            + "\nor leave it out:  --set tables.exclude=" + source
                            + "\nTo let them share a table, give each its own table.*.origin.");
        }
    }

    ColumnRules columnRules() {
        return columnRules;
    }

    boolean isCalledLikeSystemColumn(String source) {
        return SYSTEM_COLUMNS.contains(plainName(source));
    }

    String plainName(String source) {
        return shorten(fold(source));
    }

    List<String> columns(TableName table, List<String> source) {
        return source.stream().map(name -> column(table, name)).toList();
    }

    /** The source's key, or else the one that the user has given. */
    public List<String> key(Table source) {
        return source.key().isEmpty()
                ? settings.forTable(Keys.TABLE_KEY, source.name()).orElse(List.of())
                : source.key();
    }

    /** Values for a type with a stated zone are read as they are on the other side of that conversion. */
    private static String untypedInput(TypeChoice choice) {
        if (choice.microseconds()) {
            return "bigint";
        }
        if (choice.zone() != null) {
            return PgType.parse(choice.type()).family() == Family.TIMESTAMP
                    ? "timestamp with time zone"
                    : "timestamp without time zone";
        }
        // Reading text without a limit leaves the check of its length to the conversion.
        boolean isText = PgType.parse(choice.type()).family() == Family.TEXT;
        return isText || ColumnRules.NEW_ENUM.contains(choice.type()) ? "text" : choice.type();
    }

    private String fold(String name) {
        return lowerCase ? name.toLowerCase(Locale.ROOT) : name;
    }

    /** Cuts a name as PostgreSQL would. */
    static String shorten(String name) {
        String cut = name;
        while (cut.getBytes(UTF_8).length > NAME_BYTES) {
            cut = cut.substring(0, cut.offsetByCodePoints(cut.length(), -1));
        }
        return cut;
    }
}

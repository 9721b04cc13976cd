package io.copysync.ledger;

import static java.util.stream.Collectors.toSet;

import io.copysync.event.Column;
import io.copysync.event.TableName;
import io.copysync.ledger.stored.LedgerEntry;
import io.copysync.ledger.stored.Link;
import io.copysync.ledger.stored.Protection;
import io.copysync.ledger.stored.RuleKind;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.source.live.Outline;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds the protections that a table owes to its own past, and to the tables that its data may have come from. */
final class Heritage {
    private static final String CAMEL_HUMP = "(?<=\\p{Ll})(?=\\p{Lu})";

    private final Map<TableName, LedgerEntry> pastByName;
    private final Map<String, LedgerEntry> pastById = new HashMap<>();
    private final Map<String, LedgerEntry> pastByPartition = new HashMap<>();
    private final Map<String, LedgerEntry> presentById = new HashMap<>();
    private final List<LedgerEntry> hidingTables = new ArrayList<>();
    private final Set<TableName> vanished;
    private final Set<String> ordinaryColumns;

    /** One protection for each name that a hidden column has or had, in lower case. */
    private final Map<String, Protection> hiddenNames = new HashMap<>();

    /**
     * Compares two views of a source.
     *
     * @param present each table with only the protections that rules give it by name
     * @param vanished the past's tables that the source is known to have lost
     */
    Heritage(Map<TableName, LedgerEntry> past, Collection<LedgerEntry> present, Set<TableName> vanished) {
        this.pastByName = past;
        this.vanished = vanished;
        for (LedgerEntry entry : past.values()) {
            pastById.put(entry.id(), entry);
            entry.partitions().forEach(partition -> pastByPartition.put(partition, entry));
        }
        present.forEach(entry -> presentById.put(entry.id(), entry));
        pastById.remove("");
        presentById.remove("");
        Stream.concat(past.values().stream(), present.stream())
                .filter(Heritage::hides)
                .forEach(hidingTables::add);
        for (LedgerEntry entry : hidingTables) {
            entry.protections().stream()
                    .filter(protection ->
                            protection.kind().isForColumn() && protection.link().isProven())
                    .forEach(protection -> hiddenNames.putIfAbsent(lower(protection.column()), protection));
        }
        this.ordinaryColumns = past.values().stream()
                .filter(entry -> !hides(entry))
                .flatMap(entry -> entry.columns().stream())
                .map(Heritage::lower)
                .collect(toSet());
    }

    /** Counts a column as hidden that a rule spells out, although no table may have it now. */
    void expect(Protection column) {
        hiddenNames.putIfAbsent(lower(column.column()), column);
    }

    /** What the table owes for certain, or because a hidden column has given way to a new one. */
    Set<Protection> proven(Outline table) {
        Set<Protection> owed = new LinkedHashSet<>();
        Stream.concat(selves(table).stream(), table.formerNames().stream().map(pastByName::get))
                .filter(self -> self != null)
                .distinct()
                .forEach(self -> passOn(self, Link.IDENTITY, table, table.renamed(), owed));
        Stream.concat(Stream.of(table.id()), table.partitions().stream())
                .flatMap(id -> Stream.of(pastByPartition.get(id), pastById.get(id)))
                .filter(relative -> relative != null && !relative.id().equals(table.id()))
                .distinct()
                .forEach(relative -> passOn(relative, Link.DESCENT, table, Map.of(), owed));
        table.ancestors().stream()
                .flatMap(id -> Stream.of(pastById.get(id), presentById.get(id)))
                .filter(ancestor -> ancestor != null && !ancestor.id().equals(table.id()))
                .forEach(ancestor -> passOn(ancestor, Link.DESCENT, table, table.renamed(), owed));
        owed.removeIf(protection -> replacesSyncedTable(protection, table));
        return owed;
    }

    /** What a table owes to its entry from before a rename that a log shows. */
    Set<Protection> renamed(LedgerEntry former, Outline table, Map<String, String> renamed) {
        Set<Protection> owed = new LinkedHashSet<>();
        passOn(former, Link.IDENTITY, table, renamed, owed);
        owed.removeIf(protection -> replacesSyncedTable(protection, table));
        return owed;
    }

    /**
     * What a new table owes to the tables that it looks like, as a backup or the shadow of an online schema change does.
     *
     * @param onlyByName whether the table may be as old as the others, so that equal columns alone mean nothing
     */
    Set<Protection> lookalikes(Outline table, boolean onlyByName) {
        Set<Protection> owed = new LinkedHashSet<>();
        if (selves(table).isEmpty()) {
            hidingTables.stream()
                    .filter(other -> !other.name().equals(table.name()) && looksLike(table, other))
                    .filter(other -> !onlyByName || isNamedAfter(table.name(), other.name()))
                    .forEach(other -> passOn(other, Link.LOOKALIKE, table, Map.of(), owed));
            owed.removeIf(protection -> !protection.kind().hides());
        }
        return owed;
    }

    /** What the table's new columns owe to hidden ones of their names. */
    Set<Protection> namesakes(Outline table) {
        Set<Protection> owed = new LinkedHashSet<>();
        List<LedgerEntry> selves = selves(table);
        for (String column : table.columns()) {
            Protection namesake = hiddenNames.get(lower(column));
            if (namesake != null && isNew(column, selves)) {
                owed.add(namesake.passedOn(Link.NAMESAKE, column));
            }
        }
        return owed;
    }

    /**
     * What a known table's new columns owe to its hidden ones that they are named after. A migration fills {@code email_new}
     * long before that replaces {@code email}.
     *
     * @param typed the table's columns, as far as their types are known
     */
    Set<Protection> derivatives(Outline table, List<Column> typed) {
        Set<Protection> owed = new LinkedHashSet<>();
        List<LedgerEntry> selves = selves(table);
        List<Protection> hiddenColumns = selves.stream()
                .flatMap(self -> self.protections().stream())
                .filter(hidden -> hidden.kind().isForColumn() && hidden.link().isProven())
                .toList();
        for (String column : table.columns()) {
            if (!hiddenColumns.isEmpty()
                    && isNew(column, selves)
                    && !table.renamed().containsValue(column)) {
                hiddenColumns.stream()
                        .filter(hidden ->
                                isNamedAfter(column, hidden.column()) && !onlyDescribes(column, hidden.column(), typed))
                        .forEach(hidden -> owed.add(hidden.passedOn(Link.NAMESAKE, column)));
            }
        }
        return owed;
    }

    /** What the table's generated columns owe to the hidden columns that they read. */
    static Set<Protection> generated(Outline table, Set<Protection> given) {
        Set<Protection> owed = new LinkedHashSet<>();
        table.expressions()
                .forEach((column, expression) -> given.stream()
                        .filter(input -> input.kind().isForColumn()
                                && !input.column().equals(column)
                                && mentions(expression, input.column()))
                        .forEach(input -> owed.add(input.passedOn(Link.GENERATED, column))));
        return owed;
    }

    /** The table's own entry, and that of a table whose name it has taken. */
    private List<LedgerEntry> selves(Outline table) {
        return Stream.of(pastById.get(table.id()), pastByName.get(table.name()))
                .filter(entry -> entry != null)
                .distinct()
                .toList();
    }

    private static boolean isNew(String column, List<LedgerEntry> selves) {
        return selves.stream().noneMatch(self -> has(self.columns(), column));
    }

    private static void passOn(
            LedgerEntry from, Link link, Outline table, Map<String, String> renamed, Set<Protection> owed) {
        for (Protection protection : from.protections()) {
            if (!protection.kind().isForColumn()) {
                owed.add(protection.passedOn(link, ""));
                continue;
            }
            String hidden = protection.column();
            Set<String> names = from.laterNames(hidden, renamed);
            List<String> heirs = table.columns().stream()
                    .filter(column -> has(names, column))
                    .toList();
            heirs.forEach(column -> owed.add(protection.passedOn(link, column)));
            table.columns().stream()
                    .filter(column -> !has(from.columns(), column) && !renamed.containsValue(column))
                    .filter(column -> heirs.isEmpty() || standsInPlaceOf(hidden, column, from, table))
                    .forEach(column -> owed.add(protection.passedOn(Link.SUCCESSOR, column)));
        }
    }

    /**
     * Whether a new column stands where a hidden one stood, whose name has moved behind it. That is all that shows of a
     * rename if the old name was given to an added column, and the table has since been replaced or its log is gone.
     */
    private static boolean standsInPlaceOf(String hidden, String column, LedgerEntry from, Outline table) {
        List<String> now = table.columns();
        int oldPlace = from.columns().indexOf(hidden);
        return now.indexOf(column) < now.indexOf(hidden)
                && from.columns().stream()
                        .filter(old -> from.protections().stream()
                                .noneMatch(any -> any.column().equals(old)))
                        .allMatch(plain -> now.indexOf(plain)
                                < now.indexOf(from.columns().indexOf(plain) < oldPlace ? column : hidden));
    }

    /** A table that was filled under a working name, such as {@code orders_new}, is meant to be synced once it is swapped in. */
    private boolean replacesSyncedTable(Protection protection, Outline table) {
        LedgerEntry replaced = pastByName.get(table.name());
        return protection.kind() == RuleKind.EXCLUDED_TABLE
                && replaced != null
                && !replaced.has(RuleKind.EXCLUDED_TABLE)
                && (protection.pattern().contains("*") || isNamedAfter(protection.ruledTable(), table.name()));
    }

    /** The less a table's name tells, the more of the other's columns it must have. */
    private boolean looksLike(Outline table, LedgerEntry other) {
        int all = other.columns().size();
        long shared = other.columns().stream()
                .filter(column -> has(table.columns(), column))
                .count();
        if (isNamedAfter(table.name(), other.name())) {
            return 2 * shared >= all;
        }
        if (vanished.contains(other.name()) && shared >= 2 && 2 * shared > all) {
            return true;
        }
        return shared == all
                && all >= 2
                && !other.columns().stream().map(Heritage::lower).allMatch(ordinaryColumns::contains);
    }

    /** Whether a column is a flag or a timestamp, like {@code email_verified}, and the hidden one is of another kind. */
    private static boolean onlyDescribes(String column, String hidden, List<Column> typed) {
        Map<String, Family> families = new HashMap<>();
        typed.forEach(
                each -> families.put(each.name(), PgType.parse(each.type()).family()));
        Family own = families.getOrDefault(column, Family.OTHER);
        Family other = families.get(hidden);
        return other != null
                && switch (own) {
                    case BOOLEAN -> other != Family.BOOLEAN;
                    case TIMESTAMP, INSTANT ->
                        !Set.of(Family.DATE, Family.TIMESTAMP, Family.INSTANT).contains(other);
                    default -> false;
                };
    }

    private static boolean isNamedAfter(TableName table, TableName other) {
        return isNamedAfter(table.name(), other.name());
    }

    /** Whether a name has the other as a word, as {@code users_2} and {@code oldUsers} have {@code users}. */
    private static boolean isNamedAfter(String name, String other) {
        return lower(name).contains(lower(other))
                && Pattern.compile("(?:(?<!\\p{L})|%1$s)(?iu:%2$s)(?:(?!\\p{L})|%1$s)"
                                .formatted(CAMEL_HUMP, Pattern.quote(other)))
                        .matcher(name)
                        .find();
    }

    /** An expression doubles the quotes in a name. */
    private static boolean mentions(String expression, String column) {
        String name = Pattern.quote(column).replaceAll("[\"`]", "\\\\E[\"`]+\\\\Q");
        return Pattern.compile("(?iu)(?<![\\p{L}\\p{N}_$])" + name + "(?![\\p{L}\\p{N}_$])")
                .matcher(expression)
                .find();
    }

    private static boolean hides(LedgerEntry entry) {
        return entry.protections().stream()
                .anyMatch(protection -> protection.kind().hides());
    }

    private static boolean has(Collection<String> columns, String column) {
        return columns.stream().anyMatch(column::equalsIgnoreCase);
    }

    private static String lower(String name) {
        return name.toLowerCase(Locale.ROOT);
    }
}

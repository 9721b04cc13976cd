package io.copysync.source.postgres.catalog;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.TypeWidths;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells which of a table's columns the fields of an earlier shape were. The log names fields but does not number them, and
 * the catalog knows only the first and the last name of a column. Fields come in the order of their columns' numbers, so the
 * answer is the assignment in that order which explains the names best.
 */
public final class ColumnLineage {
    // What it costs to explain a field's name in each way, other than as a name that its column is known to have had.
    private static final int NAME_OF_UNSEEN_COLUMN = 20;
    private static final int OTHER_NAME_OF_NEW_COLUMN = 21;
    private static final int OTHER_NAME_OF_OLD_COLUMN = 30;
    private static final int NAME_OF_ANOTHER_COLUMN = 50;

    /** Stands for any column that was added and dropped again between two surveys. */
    private static final Candidate UNSEEN = new Candidate("", Set.of(), 0, Presence.OPTIONAL, null);

    /** Which of the earlier shapes have a column. */
    private enum Presence {
        ALWAYS,
        /** Those that have a later column, since it was added and still exists. */
        ONCE_ADDED,
        OPTIONAL
    }

    /**
     * A column that the log's rows may have.
     *
     * @param name today's, or the last known one if it is gone
     * @param alteredBy the last transaction that altered it, if it exists
     */
    private record Candidate(
            String name,
            Set<String> names,
            long typeOid,
            Presence presence,
            @Nullable Long alteredBy) {}

    /** The candidate of each remaining field, by its index, and whether other assignments that are as good differ. */
    private record Assignment(int cost, List<Integer> candidates, boolean ambiguous) {}

    private final Table table;
    private final List<Candidate> candidates = new ArrayList<>();
    private final Set<String> allNames = new HashSet<>();
    private final Map<String, Candidate> firstBearers = new HashMap<>();

    /** The names that two fields of one shape have been matched to, among the shapes so far. */
    private final Set<String> doubled = new HashSet<>();

    private final Map<Long, String> formerTypes = new HashMap<>();
    private final Set<String> retyped = new HashSet<>();

    /** The catalog says nothing about a departed table, which may have lost or gained any column. */
    private final boolean departed;

    private ColumnLineage(Table table, Fingerprint fingerprint, boolean departed) {
        this.table = table;
        this.departed = departed;
        Map<Integer, Fingerprint.Attribute> former = fingerprint.columnsAt(Long.MIN_VALUE);
        for (int number = 1; number <= fingerprint.shape().last(); number++) {
            Fingerprint.Attribute then = former.get(number);
            Fingerprint.Attribute now = fingerprint.columns().get(number);
            boolean added = number > fingerprint.baseline().last();
            boolean wasCarried = fingerprint.baseline().carried().contains(number);
            boolean isCarried = fingerprint.shape().carried().contains(number);
            if (then != null && (wasCarried || isCarried || (added && now == null))) {
                boolean certain = !departed && isCarried && (added || wasCarried);
                add(then, now, !certain ? Presence.OPTIONAL : added ? Presence.ONCE_ADDED : Presence.ALWAYS);
            } else if (then == null && (added || wasCarried)) {
                candidates.add(UNSEEN);
            }
        }
    }

    public static ColumnLineage of(Comparison surveyed) {
        return new ColumnLineage(surveyed.shape(), surveyed.fingerprint(), false);
    }

    /** For a table of which only the stored fingerprint is known. It has the columns that the log carried then, with their collations. */
    public static ColumnLineage ofDeparted(TableName name, Fingerprint stored) {
        List<Column> columns = new ArrayList<>();
        List<String> key = new ArrayList<>();
        new TreeMap<>(stored.columns()).forEach((number, attribute) -> {
            Column column = Column.of(attribute.name(), attribute.type()).withCollation(attribute.collation());
            if (stored.key().contains(number)) {
                key.add(attribute.name());
            } else if (!stored.shape().carried().contains(number)) {
                return;
            }
            columns.add(stored.shape().required().contains(number) ? column.notNull() : column);
        });
        return new ColumnLineage(new Table(name, columns, key), stored, true);
    }

    /** The table as it is today, or as it was last seen. */
    public Table table() {
        return table;
    }

    /** The name that a type had when a column last used it, for a type that has been dropped since. */
    public Optional<String> formerType(long oid) {
        return Optional.ofNullable(formerTypes.get(oid));
    }

    /** Whether a change of a column's type may have changed its values. */
    public boolean isRetyped(String column) {
        return retyped.contains(column);
    }

    /**
     * The column of each field: its name today, its last known name if it is gone, or an empty text if its values are left out.
     *
     * @param complete false if a field that is left out may belong to a column that is synced
     * @param displaced the names that are now a field's, and were first another column's, whose values the target has under them
     */
    public record Match(List<String> columns, boolean complete, Set<String> displaced) {}

    /**
     * Matches fields to columns. It is empty if that is not certain for a column that the table had all along. A field is never
     * given to a column if it could as well be a hidden one, or if neither its name nor its type tells which it is.
     *
     * @param transaction one that has written rows of this shape
     */
    public Optional<Match> match(List<String> fields, List<Long> typeOids, int transaction, Predicate<String> hidden) {
        List<Candidate> all = new ArrayList<>(candidates);
        all.addAll(Collections.nCopies(departed ? fields.size() : 0, UNSEEN));
        Assignment best = new Search(fields, all).best(0, 0).orElse(null);
        if (best == null || best.ambiguous()) {
            return Optional.empty();
        }
        List<Integer> chosen = best.candidates();
        List<String> columns = new ArrayList<>();
        Set<String> displaced = new HashSet<>();
        boolean complete = true;
        for (int i = 0; i < chosen.size(); i++) {
            Candidate column = all.get(chosen.get(i));
            long typeOid = typeOids.get(i);
            List<Candidate> neighbours = all.subList(
                    i == 0 ? 0 : chosen.get(i - 1) + 1, i + 1 < chosen.size() ? chosen.get(i + 1) : all.size());
            List<Candidate> alike = neighbours.stream()
                    .filter(other -> other.typeOid() == typeOid)
                    .toList();
            boolean mayBeHidden = !isBeyondDoubt(column, transaction)
                    && !hidden.test(column.name())
                    && alike.stream().anyMatch(other -> hidden.test(other.name()));
            if (mayBeHidden && column.presence() != Presence.ONCE_ADDED) {
                return Optional.empty();
            }
            boolean isGuess = !isBeyondDoubt(column, transaction)
                    && !column.names().contains(fields.get(i))
                    && alike.stream().anyMatch(other -> !other.name().equals(column.name()));
            boolean leftOut = mayBeHidden || isGuess;
            complete &= !leftOut
                    && !(column.equals(UNSEEN)
                            && alike.stream().anyMatch(other -> other.presence() == Presence.ONCE_ADDED));
            if (columns.contains(column.name())) {
                doubled.add(column.name());
                displaced.remove(column.name());
            } else if (isDisplaced(column, transaction)) {
                displaced.add(column.name());
            }
            columns.add(leftOut ? "" : column.name());
        }
        return Optional.of(new Match(columns, complete, displaced));
    }

    /**
     * Whether a field is a later bearer of its name. Its place may fit the dropped first bearer just as well. It is then the later
     * one if that is known to have existed by then, from the catalog or from an earlier shape that had both.
     */
    private boolean isDisplaced(Candidate chosen, int transaction) {
        Candidate first = firstBearers.getOrDefault(chosen.name(), chosen);
        return !first.equals(chosen)
                || doubled.contains(chosen.name())
                || candidates.stream()
                        .anyMatch(later -> later.name().equals(first.name())
                                && !later.equals(first)
                                && isBeyondDoubt(later, transaction));
    }

    /** A column existed for every transaction that began after its last change. Ids wrap around at 32 bits. */
    private static boolean isBeyondDoubt(Candidate column, int transaction) {
        return column.equals(UNSEEN)
                || column.presence() == Presence.ALWAYS
                || (column.alteredBy() != null
                        && transaction - column.alteredBy().intValue() > 0);
    }

    private void add(Fingerprint.Attribute then, Fingerprint.@Nullable Attribute now, Presence presence) {
        String name = now == null ? then.name() : now.name();
        Set<String> names = Set.copyOf(List.of(then.name(), name));
        Long alteredBy = now == null || departed ? null : Long.valueOf(now.stamp());
        Candidate candidate = new Candidate(name, names, then.typeOid(), presence, alteredBy);
        candidates.add(candidate);
        firstBearers.putIfAbsent(then.name(), candidate);
        allNames.addAll(names);
        formerTypes.put(then.typeOid(), then.type());
        if (now != null && !TypeWidths.holds(now.type(), then.type())) {
            retyped.add(name);
        }
    }

    /** Finds the cheapest assignment of some fields. */
    private final class Search {
        private final List<String> fields;
        private final List<Candidate> columns;
        private final Map<List<Integer>, Optional<Assignment>> known = new HashMap<>();

        Search(List<String> fields, List<Candidate> columns) {
            this.fields = fields;
            this.columns = columns;
        }

        /** Assigns the fields from this one on to the columns from that one on. */
        Optional<Assignment> best(int field, int from) {
            if (field == fields.size()) {
                boolean lacksColumn =
                        columns.stream().skip(from).anyMatch(column -> column.presence() == Presence.ALWAYS);
                return lacksColumn ? Optional.empty() : Optional.of(new Assignment(0, List.of(), false));
            }
            Optional<Assignment> found = known.get(List.of(field, from));
            if (found == null) {
                found = choose(field, from);
                known.put(List.of(field, from), found);
            }
            return found;
        }

        private Optional<Assignment> choose(int field, int from) {
            Assignment best = null;
            for (int index : options(fields.get(field), from)) {
                Assignment rest = best(field + 1, index + 1).orElse(null);
                if (rest != null) {
                    List<Integer> all = new ArrayList<>(List.of(index));
                    all.addAll(rest.candidates());
                    Assignment next = new Assignment(
                            cost(fields.get(field), columns.get(index)) + rest.cost(), all, rest.ambiguous());
                    best = best == null ? next : better(best, next);
                }
            }
            return Optional.ofNullable(best);
        }

        /** Only optional columns can be passed over. Among those that are left, the ones that had this name win. */
        private List<Integer> options(String field, int from) {
            List<Integer> reachable = new ArrayList<>();
            for (int index = from; index < columns.size(); index++) {
                reachable.add(index);
                if (columns.get(index).presence() != Presence.OPTIONAL) {
                    break;
                }
            }
            boolean isNext = from < columns.size() && columns.get(from).names().contains(field);
            return isNext
                    ? reachable.stream()
                            .filter(index -> columns.get(index).names().contains(field))
                            .toList()
                    : reachable;
        }

        private Assignment better(Assignment one, Assignment other) {
            if (one.cost() != other.cost()) {
                return one.cost() < other.cost() ? one : other;
            }
            boolean differ = other.ambiguous() || !names(one).equals(names(other));
            return new Assignment(one.cost(), one.candidates(), one.ambiguous() || differ);
        }

        private List<String> names(Assignment assignment) {
            return assignment.candidates().stream()
                    .map(index -> columns.get(index).name())
                    .toList();
        }

        private int cost(String field, Candidate column) {
            if (column.names().contains(field)) {
                return 0;
            }
            if (allNames.contains(field)) {
                return NAME_OF_ANOTHER_COLUMN;
            }
            if (column.equals(UNSEEN)) {
                return NAME_OF_UNSEEN_COLUMN;
            }
            return column.presence() == Presence.ONCE_ADDED ? OTHER_NAME_OF_NEW_COLUMN : OTHER_NAME_OF_OLD_COLUMN;
        }
    }
}

package io.copysync.property;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.property.SourceTable.Role;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * What the target should hold, found in the plainest way: after each commit it queries the source for the rows that pass the
 * filter, and notes each key whose serial number is new or gone.
 */
final class Model {
    /** Stands in a key's history for a time without a row. */
    private static final String ABSENT = "-";

    /** Under an origin, a renamed column becomes a new one, and older rows have their values in the old one. */
    private static final String SERIAL =
            "(SELECT max(value::bigint) FROM jsonb_each_text(to_jsonb(t)) WHERE key ~ '^serial')";

    private final Databases databases;
    private final Rules rules;

    /** By table and key, each serial number that the row has had. */
    private final Map<String, Map<String, List<String>>> histories = new HashMap<>();

    /** The tables of which the log has had every change since they were last compared. */
    private final Set<String> complete = new HashSet<>();

    /** Each key with each serial number that it has had, in any table. */
    private final Set<List<String>> states = new HashSet<>();

    /** The serial numbers that may have a second version, from the copy that has filled a new column. */
    private final Set<String> refilled = new HashSet<>();

    private boolean refilling;
    private int statesCompared;

    Model(Databases databases, Rules rules) {
        this.databases = databases;
        this.rules = rules;
    }

    /** Call it after each commit that may have changed a table's rows. */
    void observe(SourceTable table) throws SQLException {
        Map<String, List<String>> history = histories.computeIfAbsent(table.name(), name -> new TreeMap<>());
        Map<String, String> now = new HashMap<>();
        history.keySet().forEach(key -> now.put(key, ABSENT));
        for (List<String> row : sourceRows(table, List.of("id", table.the(Role.SERIAL)))) {
            now.put(row.get(0), row.get(1));
            states.add(row);
        }
        now.forEach((key, state) -> {
            List<String> ofKey = history.computeIfAbsent(key, same -> new ArrayList<>());
            if (ofKey.isEmpty() || !last(ofKey).equals(state)) {
                ofKey.add(state);
            }
        });
    }

    void renamed(String from, String to) {
        histories.put(to, histories.remove(from));
        if (complete.remove(from)) {
            complete.add(to);
        }
    }

    /** Notes a change of a table's rows that no log holds. */
    void mayLoseStates(String table) {
        complete.remove(table);
    }

    /** Notes a change of a column that the target cannot repeat, so that a copy changes the rows' values there. */
    void columnIsRefilled() {
        refilling = true;
    }

    /** How many past states of rows have been found in the target, each in its place. */
    int statesCompared() {
        return statesCompared;
    }

    /** The keys of a table whose rows have been there without a break since {@code earlier}, a result of {@link #marks}. */
    List<String> unbrokenSince(SourceTable table, Map<String, Integer> earlier) {
        return earlier.keySet().stream()
                .filter(key -> {
                    List<String> history = histories.get(table.name()).get(key);
                    return !history.subList(earlier.get(key) - 1, history.size())
                            .contains(ABSENT);
                })
                .toList();
    }

    /** The length of each key's history. */
    Map<String, Integer> marks(SourceTable table) {
        Map<String, Integer> marks = new HashMap<>();
        histories.get(table.name()).forEach((key, history) -> marks.put(key, history.size()));
        return marks;
    }

    /** The condition for the target's rows that stand for the source's present ones. */
    String isCurrent() {
        return isOwn()
                + (rules.has(Feature.HISTORY) ? " AND _valid_to IS NULL" : "")
                + (rules.has(Feature.KEPT_DELETES) ? " AND _deleted_at IS NULL" : "");
    }

    /** Call it when the sync has caught up, before the tables are compared. */
    void caughtUp() {
        if (refilling) {
            histories.values().forEach(history -> history.values().forEach(ofKey -> refilled.addAll(ofKey)));
        }
        refilling = false;
    }

    void assertMatchedBy(SourceTable table) throws SQLException {
        List<String> columns = rules.syncedColumns(table);
        assertThat(databases.inTarget("SELECT " + String.join(", ", columns) + " FROM " + table.qualified() + " WHERE "
                        + isCurrent()))
                .as("the rows of %s %s", table.name(), columns)
                .containsExactlyInAnyOrderElementsOf(sourceRows(table, columns).stream()
                        .map(row -> rules.masked(columns, row))
                        .toList());
        if (rules.has(Feature.HISTORY)) {
            assertHistory(table);
        } else if (rules.has(Feature.KEPT_DELETES) && complete.contains(table.name())) {
            assertKeptDeletes(table);
        } else if (rules.has(Feature.KEPT_DELETES)) {
            histories
                    .get(table.name())
                    .values()
                    .removeIf(history -> last(history).equals(ABSENT));
        }
        complete.add(table.name());
    }

    private void assertHistory(SourceTable table) throws SQLException {
        Map<String, List<String>> found = new TreeMap<>();
        for (List<String> version : databases.inTarget("""
                SELECT id, %s, _valid_to IS DISTINCT FROM lead(_valid_from) OVER (PARTITION BY id ORDER BY _valid_from)
                FROM %s AS t WHERE %s ORDER BY id, _valid_from""".formatted(SERIAL, table.qualified(), isOwn()))) {
            assertThat(states.contains(version.subList(0, 2)))
                    .as("a row has had the state " + version)
                    .isTrue();
            List<String> ofKey = found.computeIfAbsent(version.get(0), key -> new ArrayList<>());
            if (!ofKey.isEmpty() && last(ofKey).equals(version.get(1)) && refilled.contains(version.get(1))) {
                ofKey.remove(ofKey.size() - 1);
            }
            ofKey.addAll(version.get(2).equals("t") ? List.of(version.get(1), ABSENT) : List.of(version.get(1)));
        }
        if (complete.contains(table.name())) {
            assertThat(found).as("the history of " + table.name()).isEqualTo(histories.get(table.name()));
            statesCompared += found.values().stream()
                    .mapToInt(history -> history.size() - 1)
                    .sum();
        }
        histories.put(table.name(), found);
    }

    private void assertKeptDeletes(SourceTable table) throws SQLException {
        List<List<String>> found = databases.inTarget("SELECT id, %s FROM %s AS t WHERE %s AND _deleted_at IS NOT NULL"
                .formatted(SERIAL, table.qualified(), isOwn()));
        assertThat(found)
                .filteredOn(state -> !states.contains(state))
                .as("kept states that no row had")
                .isEmpty();
        histories.get(table.name()).forEach((key, history) -> {
            if (last(history).equals(ABSENT)) {
                String serial = history.get(history.size() - 2);
                if (!rules.has(Feature.DEAD_LETTERS) || !TargetFixtures.rejects(serial)) {
                    assertThat(found).as("the kept deletes of " + table.name()).contains(List.of(key, serial));
                }
            }
        });
    }

    private String isOwn() {
        return rules.has(Feature.ORIGIN) ? "_origin = 'east'" : "true";
    }

    private List<List<String>> sourceRows(SourceTable table, List<String> columns) throws SQLException {
        return databases.inSource("SELECT " + String.join(", ", columns) + " FROM " + databases.only(table) + " WHERE "
                + rules.condition(table));
    }

    private static String last(List<String> history) {
        return history.get(history.size() - 1);
    }
}

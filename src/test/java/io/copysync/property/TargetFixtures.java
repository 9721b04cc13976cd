package io.copysync.property;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.property.SourceTable.Role;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What the target's owner adds to the synced tables for some features, and what must then hold there. */
final class TargetFixtures {
    private static final int REJECTED_MULTIPLE = 5;

    /** A table as it was when the sync had last caught up. */
    private record Before(Map<String, Integer> marks, String newestSync, List<List<String>> rows) {}

    private final Databases databases;
    private final Rules rules;
    private final Model model;
    private final Map<String, Before> before = new HashMap<>();
    private final Map<String, List<List<String>>> otherOrigin = new HashMap<>();

    TargetFixtures(Databases databases, Rules rules, Model model) {
        this.databases = databases;
        this.rules = rules;
        this.model = model;
    }

    /** Whether the target rejects a new row with this serial number, between {@link #prepare} and {@link #stopRejecting}. */
    static boolean rejects(String serial) {
        return Long.parseLong(serial) % REJECTED_MULTIPLE == 0;
    }

    /** Call it when the sync has caught up, before the source changes again. */
    void prepare(SourceTable table) throws SQLException {
        String name = table.qualified();
        if (rules.has(Feature.OWN_COLUMN)) {
            databases.target.execute(
                    "ALTER TABLE %1$s ADD IF NOT EXISTS own int; UPDATE %1$s SET own = id".formatted(name));
        }
        if (rules.has(Feature.ORIGIN) && !otherOrigin.containsKey(table.name())) {
            databases.target.execute(
                    "INSERT INTO %1$s SELECT (jsonb_populate_record(t, '{\"_origin\": \"west\"}')).* FROM %1$s t"
                            .formatted(name));
            otherOrigin.put(table.name(), ofOtherOrigin(table));
        }
        if (rules.has(Feature.FIRING_TRIGGERS)) {
            databases.target.execute("""
                    CREATE OR REPLACE FUNCTION public.pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
                    CREATE OR REPLACE TRIGGER pass BEFORE INSERT OR UPDATE ON %s FOR EACH ROW EXECUTE FUNCTION public.pass()""".formatted(name));
        }
        if (rules.has(Feature.DEAD_LETTERS)) {
            String serial = table.the(Role.SERIAL);
            databases.target.execute("ALTER TABLE %1$s ADD CONSTRAINT picky CHECK (%2$s %% %3$d <> 0 OR %2$s <= %4$s)"
                    .formatted(
                            name,
                            serial,
                            REJECTED_MULTIPLE,
                            databases.target.value("SELECT coalesce(max(" + serial + "), 0) FROM " + name)));
        }
        String newest = rules.has(Feature.TIMESTAMPS)
                ? databases.target.value("SELECT coalesce(max(_synced_at), '-infinity') FROM " + name)
                : "";
        before.put(table.name(), new Before(model.marks(table), newest, currentRows(table, "true")));
    }

    void stopRejecting() {
        databases
                .target
                .rows("SELECT conrelid::regclass FROM pg_constraint WHERE conname = 'picky'")
                .forEach(table -> databases.target.execute("ALTER TABLE " + table + " DROP CONSTRAINT picky"));
    }

    void assertKept(SourceTable table) throws SQLException {
        Before then = before.get(table.name());
        if (then == null) {
            return;
        }
        if (rules.has(Feature.ORIGIN)) {
            assertThat(ofOtherOrigin(table))
                    .as("another origin's rows in " + table.name())
                    .isEqualTo(otherOrigin.get(table.name()));
        }
        if (rules.has(Feature.TIMESTAMPS)) {
            assertThat(currentRows(table, "_synced_at <= '" + then.newestSync() + "'"))
                    .as("the rows of %s that an incremental model would skip", table.name())
                    .isSubsetOf(then.rows());
        }
        // A new version, or a changed row without a key, is another row.
        if (rules.has(Feature.OWN_COLUMN) && !rules.has(Feature.HISTORY) && !rules.has(Feature.NO_KEY)) {
            assertThat(currentRows(table, "own = id").stream()
                            .map(row -> row.get(0))
                            .toList())
                    .as("the keys of %s that have kept the target's own value", table.name())
                    .containsAll(model.unbrokenSince(table, then.marks()));
        }
    }

    private List<List<String>> currentRows(SourceTable table, String condition) throws SQLException {
        return databases.inTarget("SELECT id, %s FROM %s WHERE %s AND %s"
                .formatted(table.the(Role.SERIAL), table.qualified(), model.isCurrent(), condition));
    }

    private List<List<String>> ofOtherOrigin(SourceTable table) throws SQLException {
        return databases.inTarget("""
                SELECT id, card, to_jsonb(t) ->> '_valid_to', to_jsonb(t) ->> '_deleted_at' FROM %s t
                WHERE _origin = 'west' ORDER BY 1, 2, 3""".formatted(table.qualified()));
    }
}

package io.copysync.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.TableName;
import io.copysync.migrate.ObjectLedger.Entry;
import io.copysync.migrate.postgres.Inventory;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

class SchemaDiffTest {
    private static final TableName TABLE = new TableName("public", "t");
    private static final SchemaObject INDEX = SchemaObject.index(TABLE, "i", false, "(a)");
    private static final SchemaObject CHECK = SchemaObject.constraint(Kind.CHECK, TABLE, "c", "CHECK (a > 0)");
    private static final SchemaObject COMMENT = SchemaObject.comment(TABLE, null, "old");

    private final Map<String, Entry> ledger = new TreeMap<>();
    private final List<SchemaObject> target = new ArrayList<>();

    @Test
    void whatTheTargetLacksIsCreatedEvenIfItWasBuiltBefore() {
        built(INDEX, "printed");
        assertThat(steps(INDEX, CHECK)).containsExactly("CREATE index public.i", "CREATE constraint c on public.t");
    }

    @Test
    void whatWasJustBuiltIsEqualHoweverTheTargetPrintsIt() {
        built(INDEX, null);
        found(INDEX.id(), "in another version's words");
        assertThat(steps(INDEX)).isEmpty();
    }

    @Test
    void aChangeOnEitherSideRebuildsAnObject() {
        built(INDEX, "printed");
        found(INDEX.id(), "printed");
        assertThat(steps(INDEX)).isEmpty();
        assertThat(steps(SchemaObject.index(TABLE, "i", false, "(b)"))).containsExactly("CHANGE index public.i");
        found(INDEX.id(), "altered by hand");
        assertThat(steps(INDEX)).containsExactly("CHANGE index public.i");
    }

    @Test
    void anIndexWhoseBuildFailedIsRebuilt() {
        built(INDEX, null);
        found(INDEX.id(), Inventory.UNFINISHED);
        assertThat(steps(INDEX)).containsExactly("CHANGE index public.i");
    }

    @Test
    void ofTheTargetsOwnObjectsThoseThatCouldRejectOtherRowsAreRebuilt() {
        found(INDEX.id(), "theirs");
        found(CHECK.id(), "theirs");
        assertThat(steps(INDEX, CHECK)).containsExactly("CHANGE constraint c on public.t");
    }

    @Test
    void onlyWhatTheSyncKnowsIsDroppedAndLaterKindsGoFirst() {
        found("index public.theirs", "printed");
        for (SchemaObject gone : List.of(INDEX, CHECK)) {
            built(gone, "printed");
            found(gone.id(), "printed");
        }
        built(SchemaObject.index(TABLE, "dropped_by_hand", false, "(a)"), "printed");
        assertThat(steps(SchemaObject.index(TABLE, "new", false, "(a)")))
                .containsExactly("DROP constraint c on public.t", "DROP index public.i", "CREATE index public.new");
    }

    @Test
    void aPropertyThatTheCatalogDoesNotListFollowsTheLedgerAndItsParent() {
        built(COMMENT, null);
        assertThat(steps(COMMENT)).containsExactly("CREATE comment on table public.t");
        found("table public.t", "");
        assertThat(steps(COMMENT)).isEmpty();
        assertThat(steps(SchemaObject.comment(TABLE, null, "new"))).containsExactly("CHANGE comment on table public.t");
        assertThat(steps()).containsExactly("DROP comment on table public.t");
    }

    @Test
    void aFunctionIsReplacedWhenItsDdlChangesThoughTheCatalogPrintsItAlike() {
        built(function("COST 1"), "body");
        found("function f", "body");
        assertThat(steps(function("COST 1"))).isEmpty();
        assertThat(steps(function("COST 2"))).containsExactly("CHANGE function f");
    }

    private static SchemaObject function(String option) {
        String rest = " FUNCTION f " + option;
        return new SchemaObject(
                "function f",
                Kind.CODE,
                null,
                "CREATE" + rest,
                "DROP FUNCTION f",
                "CREATE OR REPLACE" + rest,
                "body",
                null);
    }

    private void built(SchemaObject object, String seen) {
        ledger.put(object.id(), Entry.of(object, seen, false));
    }

    private void found(String id, String definition) {
        target.add(new SchemaObject(id, Kind.STRUCTURE, null, "", "", null, definition, null));
    }

    private List<String> steps(SchemaObject... wanted) {
        return new SchemaDiff(List.of(wanted), ledger, true, Inventory.of(target))
                .steps().stream().map(step -> step.verb() + " " + step.id()).toList();
    }
}

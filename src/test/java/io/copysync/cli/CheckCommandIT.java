package io.copysync.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.copysync.testing.Cli;
import io.copysync.testing.Database;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class CheckCommandIT {
    private static final String ITEMS = "CREATE TABLE items (id int PRIMARY KEY, note text)";

    private final Database source = Database.source();
    private final Database target = Database.target();

    @BeforeEach
    void createTable() {
        source.execute(ITEMS + "; INSERT INTO items VALUES (1, 'one')");
    }

    @AfterEach
    void drop() {
        source.close();
        target.close();
    }

    @Test
    void aReadyPairPassesBeforeAndAfterASyncAndNothingIsMade() {
        assertThat(check(target.url()).assertExit(0).out()).contains("Ready. Tables: 1. Dialect: postgresql.");
        assertThat(target.rows("SELECT nspname FROM pg_namespace WHERE nspname = 'copysync'"))
                .isEmpty();
        assertThat(source.rows("SELECT 1 FROM pg_publication")).isEmpty();

        command("run", target.url(), "--until-caught-up", "--set", "target.write-mode=single")
                .assertExit(0);
        assertThat(check(target.url(), "--set", "target.write-mode=single")
                        .assertExit(0)
                        .out())
                .doesNotContain("items");
    }

    @Test
    void problemsOfBothSidesComeInOneReport() throws IOException {
        source.execute("CREATE TABLE hits (page text)");
        target.execute(ITEMS + "; INSERT INTO items VALUES (2, 'own')");

        JsonNode report = new ObjectMapper()
                .readTree(check(target.url(), "--json").assertExit(1).out());

        assertThat(report.get("ready").asBoolean()).isFalse();
        assertThat(report.findValuesAsText("fix"))
                .anyMatch(fix -> fix.contains("REPLICA IDENTITY FULL"))
                .anyMatch(fix -> fix.contains("snapshot.existing-rows=replace"));
    }

    @Test
    void theGrantsThatItPrintsMakeTheTargetReady() {
        String role = target.ownerUrl();
        target.execute("ALTER DATABASE %1$s OWNER TO CURRENT_USER; REVOKE ALL ON DATABASE %1$s FROM PUBLIC;"
                        .formatted(target.name())
                + "GRANT CONNECT ON DATABASE %1$s TO %1$s;".formatted(target.name())
                + ITEMS);

        List<String> grants = Pattern.compile("GRANT (?!SET).*;")
                .matcher(check(role).assertExit(1).out())
                .results()
                .map(grant -> grant.group())
                .toList();
        grants.forEach(target::execute);

        assertThat(grants).hasSize(3);
        check(role).assertExit(0);
        command("run", role, "--until-caught-up").assertExit(0);
        target.assertEquals(source);
    }

    @Test
    void whatOnlyASuperuserCouldDoInTheTargetIsForeseen() {
        source.execute("""
                CREATE EXTENSION earthdistance CASCADE; CREATE TABLE places (id int PRIMARY KEY, at earth);
                CREATE TABLE notes (id int PRIMARY KEY, item int)""");
        target.execute(ITEMS + """
                ; CREATE TABLE notes (id int PRIMARY KEY, item int REFERENCES items ON DELETE CASCADE);
                CREATE TRIGGER own BEFORE UPDATE ON items FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()""");
        String role = target.ownerUrl();
        assertThat(check(role).assertExit(1).out())
                .contains(
                        "may not create the extension earthdistance",
                        "target.fire-triggers=true",
                        "the source has no such cascade");
        assertThat(target.rows("SELECT extname FROM pg_extension")).containsExactly("plpgsql");

        target.execute(check(role, "--sql=target").out());
        check(role).assertExit(0);
        command("run", role, "--until-caught-up").assertExit(0);
        target.execute("REVOKE SET ON PARAMETER session_replication_role FROM " + target.name());
    }

    @Test
    void aTargetThatCannotBeReachedIsAProblemAndShowsNoPassword() {
        assertThat(check(target.url("nobody", "hunter2")).assertExit(1).out())
                .contains("Cannot connect to the target", "Tables: 1")
                .doesNotContain("hunter2");
    }

    @Test
    void tablesAreLookedForUnderTheirMappedNames() {
        target.execute("CREATE TABLE things (id int PRIMARY KEY, note boolean)");

        check(target.url()).assertExit(0);
        assertThat(check(target.url(), "--set", "table.items.rename=things")
                        .assertExit(1)
                        .out())
                .contains("public.things exists in the target", "TYPE text");
    }

    @Test
    void aLargeTableWithoutAnIndexOnItsKeyIsAWarning() {
        target.execute(
                "CREATE TABLE items AS SELECT id, ''::text AS note FROM generate_series(1, 150000) id; ANALYZE items");

        assertThat(check(target.url(), "--set", "snapshot.existing-rows=keep")
                        .assertExit(0)
                        .out())
                .contains("CREATE INDEX ON \"public\".\"items\" (\"id\");");
    }

    @Test
    void bulkModeWarnsOfATableThatDiffersAndOfSmallBatches() {
        target.execute(ITEMS);

        assertThat(check(target.url(), "--set", "target.write-mode=bulk", "--set", "batch.max-bytes=128MB")
                        .assertExit(0)
                        .out())
                .contains("public.items differs from its write mode bulk: it lacks fillfactor=100")
                .doesNotContain("small batches");
        assertThat(check(target.url(), "--set", "table.items.write-mode=bulk").out())
                .contains("small batches");
    }

    @Test
    void rowTriggersAndForeignKeysAreWarningsForYugabyteOnly() {
        target.execute("""
                CREATE TABLE items (id int PRIMARY KEY CONSTRAINT own_parent REFERENCES items, note text);
                CREATE TRIGGER per_row BEFORE UPDATE ON items FOR EACH ROW
                EXECUTE FUNCTION suppress_redundant_updates_trigger()""");

        assertThat(check(target.url()).out()).doesNotContain("per_row");
        assertThat(check(target.url(), "--set", "target.dialect=yugabytedb")
                        .assertExit(0)
                        .out())
                .contains("row trigger per_row", "foreign key own_parent", "plain PostgreSQL");
    }

    private Cli.Result check(String targetUrl, String... more) {
        return command("check", targetUrl, more);
    }

    private Cli.Result command(String command, String targetUrl, String... more) {
        return Cli.run(Stream.concat(
                        Stream.of(
                                command,
                                "--source",
                                source.url(),
                                "--target",
                                targetUrl,
                                "--set",
                                "name=" + source.name()),
                        Stream.of(more))
                .toArray(String[]::new));
    }
}

package io.copysync.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.ledger.stored.RuleLedger;
import io.copysync.shape.ShapeRules;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Outline;
import io.copysync.source.live.SourceTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A catalog is written as {@code id:name(columns)}, with spaces between tables and {@code old>new} for a renamed column. */
class SurveyScreenTest {
    private static final String SHOP = "1:users(id,name,card) 2:orders(id,name,total)";

    private final Map<String, String> notes = new HashMap<>();
    private List<Finding> warnings;

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        column.users.card.mask=redact        | 1:people(id,name,card)                               | people
        column.card.mask=redact              | 1:people(id,name,card)                               |
        column.card.mask=redact              | 1:users(id,name,card>pan)                            | users
        column.users.card.mask=redact        | 1:users(id,card>name,name>card)                      | users
        column.users.card.mask=redact        | 1:users(id,name,pan)                                 | users
        column.users.card.mask=redact        | 3:users(id,name,pan,card)                            | users
        column.users.card.mask=redact        | 1:users(id,town,name,card)                           |
        table.users.exclude-columns=id       | 3:users(old,name,card,id)                            | users
        table.users.exclude-columns=id       | 1:users(town,id,name,card)                           |
        column.users.card.mask=redact        | 1:users(id,name,card,card_new)                       | users
        column.users.card.mask=redact        | 1:users(id,name,card,_pgroll_new_card)               | users
        column.users.card.mask=redact        | 1:users(id,name,card,oldCard)                        | users
        column.users.card.mask=redact        | 1:users(id,name,card,card2)                          | users
        table.users.exclude-columns=card     | 1:users(id,name,card,cardDigits)                     | users
        column.users.card.mask=redact        | 1:users(id,name,card,discard,cardinal,CARDINALS)     |
        column.users.card.mask=redact        | 1:users(id,name,card,has_card,card_checked_at)       |
        column.users.card.mask=redact        | 1:users(id,name>card_holder,card)                    |
        column.users.card.mask=redact        | 1:users(id,name,card) 2:orders(id,name,total,card_fee) |
        column.card*.mask=redact             | 1:users(id,name,card,card_new)                       |
        table.users.include-columns=id,name  | 1:users(id,name,card,card_new)                       |
        table.users.where=id > 1             | 1:users(id,name,card) 3:usersBackup(id,name)         | usersBackup
        column.users.card.mask=redact        | 1:users(id,name)                                     |
        column.users.card.mask=redact        | 1:users(id,name,card,town)                           |
        column.users.card.mask=redact        | 1:old(id,name,card) 3:users(id,name,card)            | old
        column.users.card.mask=redact        | 1:users(id,name,card) 3:_users_gho(id,name,pan)      | _users_gho
        column.users.card.mask=redact        | 3:users(id,name,pan)                                 | users
        column.users.card.mask=redact        | 1:users(id,name,card) 3:export(n,CARD)               | export
        column.users.card.mask=redact        | 1:users(id,name,card) 2:orders(id,name,total,card)   | orders
        column.users.card.mask=redact        | 1:users(id,name,card) 3:items(id,name,price)         |
        table.users.exclude-columns=card     | 1:users(id,name,card>pan)                            | users
        table.users.exclude-columns=card     | 1:users(id,name,card) 3:export(card)                 | export
        table.users.include-columns=id,name  | 1:users(id,name,card>pan,more)                       |
        table.users.include-columns=id,name  | 1:users(id,name>old,card>name)                       | users
        table.users.include-columns=id,name  | 1:people(id,name,card)                               | people
        table.users.where=id > 1             | 1:people(id,name,card)                               | people
        table.users.where=id > 1             | 1:users(id,name,card) 3:saved(id,name,card)          | saved
        table.users.where=id > 1             | 1:users(id,name,card) 3:users_2026(id,name)          | users_2026
        table.users.where=id > 1             | 1:users(id,name,card) 3:users_tags(id,tag,since)     |
        table.users.where=id > 1;table.*.where=id > 0 | 1:people(id,name,card)                      | people
        table.*.where=id > 0                 | 1:people(id,name,card)                               |
        tables.exclude=users                 | 1:people(id)                                         | people
        tables.exclude=users                 | 3:people(id,name,card,more)                          | people
        tables.exclude=users                 | 1:users(id,name,card) 3:users_backup(id,name,card)   | users_backup
        table.users.timestamps=true          | 1:people(id,name,card)                               | people
        table.users.keep=history             | 1:users(id,name,card) 3:users_backup(id,name,card)   |
        column.card.mask=last-4;column.users.card.mask=redact | 1:people(id,name,card)              | people
        column.users.card.mask=redact;column.card.mask=none   | 1:people(id,name,card)              | people
        column.users.card.mask=redact;column.card.mask=none   | 1:users(id,name,card) 3:export(card) |
        """)
    void aTableIsPendingWhileItsDataIsOutOfTheReachOfItsRules(String rules, String later, String pending) {
        assertThat(survey(rules, SHOP)).isEmpty();
        List<String> expected = pending == null ? List.of() : List.of(pending);
        assertThat(survey(rules, later)).isEqualTo(expected);
        assertThat(survey(rules, later.replaceAll("\\w+>", "")))
                .as("at the next survey")
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        column.users.card.mask=redact    | column.people.card.mask=hash;mask.secret=s
        column.users.card.mask=redact    | column.people.card.mask=none
        column.users.card.mask=redact    | table.people.exclude-columns=card
        column.users.card.mask=redact    | tables.exclude=people
        table.users.where=id > 1         | table.people.where=true
        tables.exclude=users             | tables.include=*,people
        tables.exclude=users             | tables.exclude=people
        table.users.keep=deleted         | table.people.keep=current
        table.users.include-columns=id   | table.people.include-columns=*
        """)
    void aRuleUnderTheNewNameReplacesTheOldOne(String rules, String renamed) {
        survey(rules, SHOP);
        assertThat(survey(rules, "1:people(id,name,card)")).containsExactly("people");
        assertThat(survey(renamed, "1:people(id,name,card)")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        column.users.card.mask=redact    | name=copysync
        column.users.card.mask=redact    | column.orders.total.mask=redact
        column.*_ssn.mask=redact         | column.card.mask=redact
        table.users.where=id > 1         | table.orders.where=id > 1
        table.users.exclude-columns=card,name | table.users.exclude-columns=card
        table.users.exclude-columns=card | table.users.include-columns=*
        tables.exclude=users             | tables.exclude=orders
        tables.exclude=tmp_*             | name=copysync
        tables.include=orders            | name=copysync
        table.users.include-columns=id   | name=copysync
        table.users.timestamps=true      | name=copysync
        """)
    void aRuleMayBeAbsentOnlyAfterItHasBeenGivenUp(String rules, String lacking) {
        survey(rules, SHOP);
        assertThatThrownBy(() -> survey(lacking, SHOP))
                .isInstanceOf(NeedsAttentionException.class)
                .hasMessageContaining("--loosen-rules");
        assertThat(survey(settings(lacking).looseningRules(true), SHOP)).isEmpty();
        assertThat(survey(lacking, SHOP)).isEmpty();
    }

    /** The source reports each rename under the name that the column had when the table was last synced. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        column.users.card.mask=redact                                     | 1:users(id,name,card>number)   | number
        column.users.card.mask=redact;column.users.pan.mask=redact        | 1:users(id,name,card>number)   | number
        column.users.card.mask=redact;column.users.pan.mask=redact        | 1:users(id,name>pan,card>name) | name
        """)
    void aHiddenColumnIsFollowedThroughASecondRename(String rules, String later, String column) {
        survey("column.users.card.mask=redact", SHOP);
        survey("column.users.card.mask=redact", "1:users(id,name,card>pan)");

        assertThat(survey(rules, later)).containsExactly("users");
        assertThat(survey(rules + ";column.users." + column + ".mask=redact", later))
                .isEmpty();
    }

    @Test
    void aRenameIntoAMaskLeavesTheOldNameFree() {
        String rules = "column.users.card.mask=redact;column.users.alias.mask=redact";
        survey(rules, SHOP);

        assertThat(survey(rules, "1:users(id,name>alias,card,name)")).isEmpty();
        assertThat(survey(rules, "1:users(id,alias,card,name)")).isEmpty();
    }

    @Test
    void aHiddenColumnThatGetsItsNameBackNeedsItsRuleAgain() {
        survey("column.users.card.mask=redact", SHOP);
        survey("column.users.card.mask=redact", "1:users(id,name,card>pan)");

        assertThatThrownBy(() -> survey("column.users.pan.mask=redact", "1:users(id,name>pan,card)"))
                .hasMessageContaining("public.users.card is masked by a rule");
    }

    @Test
    void givingUpOneRuleReleasesNoTableThatWaitsForAnother() {
        String mask = "column.users.card.mask=redact";
        survey(mask + ";table.orders.where=id > 1", SHOP);
        assertThat(survey(settings(mask).looseningRules(true), SHOP.replace("users", "people")))
                .containsExactly("people");
        assertThat(warnings)
                .extracting(Finding::text)
                .singleElement()
                .asString()
                .contains("expose public.orders");
    }

    @Test
    void aCopyStaysPendingAfterItsOriginalIsDropped() {
        survey("table.users.where=id > 1", SHOP);
        survey("table.users.where=id > 1", SHOP + " 3:saved(id,name,card)");
        assertThat(survey("table.users.where=id > 1", "3:saved(id,name,card)")).containsExactly("saved");
    }

    @Test
    void anExcludedWorkingTableIsSyncedOnceItReplacesASyncedOne() {
        survey("tables.exclude=*_new", SHOP + " 3:orders_new(id,name,total)");
        assertThat(survey("tables.exclude=*_new", "1:users(id,name,card) 3:orders(id,name,total)"))
                .isEmpty();
    }

    @Test
    void aColumnOfTheSameNameOnlyGetsAWarningWhenTheRuleIsFirstGiven() {
        assertThat(survey("column.users.name.mask=redact", SHOP)).isEmpty();
        assertThat(warnings)
                .extracting(Finding::text)
                .singleElement()
                .asString()
                .contains("public.orders.name");
    }

    @Test
    void nothingOfASecretOrAConditionIsStored() {
        survey("column.card.mask=hash;mask.secret=pepper;table.users.where=name <> 'Ada'", SHOP);
        assertThat(notes.toString()).contains("column.card.mask").doesNotContain("pepper", "Ada");
    }

    @ParameterizedTest
    @CsvSource({"born_at, new_born_at", "has_debts, has_debts_new"})
    void aFlagOrTimestampMayReplaceAHiddenOneOfItsKind(String hidden, String added) {
        String rule = "column.users." + hidden + ".mask=null";
        survey(rule, "1:users(id," + hidden + ")");

        assertThat(survey(rule, "1:users(id," + hidden + "," + added + ")")).containsExactly("users");
    }

    private List<String> survey(String rules, String catalog) {
        return survey(settings(rules), catalog);
    }

    /** Returns the names of the pending tables. */
    private List<String> survey(Settings settings, String catalog) {
        List<Outline> outlines =
                Stream.of(catalog.split(" +")).map(SurveyScreenTest::outline).toList();
        List<SourceTable> included = outlines.stream()
                .filter(table -> new ShapeRules(settings).includes(table.name()))
                .map(SurveyScreenTest::surveyed)
                .toList();
        SurveyScreen screen = new SurveyScreen(
                        settings,
                        new RuleLedger(Map.copyOf(notes)),
                        guard -> guard.save((key, note) -> notes.compute(key, (same, old) -> note)))
                .adoptRules(List.of());
        LiveSource.Survey screened = screen.screen(() -> outlines, new LiveSource.Survey(included, Map.of()), Map.of());
        screen.save();
        warnings = screen.warnings();
        return screened.pending().keySet().stream().map(TableName::name).toList();
    }

    private static Settings settings(String rules) {
        Settings settings = Settings.of(Map.of());
        for (String rule : rules.split(";", -1)) {
            settings = settings.with(rule.substring(0, rule.indexOf('=')), rule.substring(rule.indexOf('=') + 1));
        }
        return settings;
    }

    private static Outline outline(String text) {
        String[] parts = text.split("[:()]", -1);
        Map<String, String> renamed = new HashMap<>();
        Stream.of(parts[2].split(",", -1))
                .filter(column -> column.contains(">"))
                .forEach(column -> renamed.put(column.replaceAll(">.*", ""), column.replaceAll(".*>", "")));
        List<String> columns = List.of(parts[2].replaceAll("\\w+>", "").split(",", -1));
        return new Outline(
                parts[0], new TableName("public", parts[1]), columns, Map.of(), renamed, Set.of(), Set.of(), Set.of());
    }

    private static SourceTable surveyed(Outline outline) {
        List<Column> columns = outline.columns().stream()
                .map(name -> Column.of(
                        name,
                        name.startsWith("has_")
                                ? "boolean"
                                : name.endsWith("_at") ? "timestamp with time zone" : "text"))
                .toList();
        return new SourceTable(
                outline.id(), new Table(outline.name(), columns, List.of()), "", Map.of(), null, null, List.of());
    }
}

package io.copysync.migrate.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.mysql.sql.Lexer;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpressionsTest {
    private static final TablePlan PLAN = new ShapeRules(Settings.of(Map.of(
                    "table.t.exclude-columns",
                    "hidden",
                    "column.t.old.rename",
                    "new",
                    "column.t.flag.type",
                    "boolean")))
            .map(new Table(
                    new TableName("shop", "t"),
                    List.of(
                            column("n", "integer", "int"),
                            column("old", "integer", "int"),
                            column("hidden", "integer", "int"),
                            column("flag", "smallint", "tinyint(1)"),
                            column("due", "date", "date"),
                            column("loose", "text", "text collate utf8mb4_general_ci"),
                            column("exact", "text", "text collate utf8mb4_0900_bin")),
                    List.of("n")));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '#', textBlock = """
            `n`                             | ("n" <> 0)
            `old` >= -1                     | ("new" >= (-1))
            `flag` = 1                      | ("flag"::integer = 1)
            `n` <=> NULL                    | ("n" IS NOT DISTINCT FROM NULL)
            `n` = 1 OR `n` = 2 AND `n` = 3  | (("n" = 1) OR (("n" = 2) AND ("n" = 3)))
            `n` = 1 XOR NOT `n` = 2         | (("n" = 1) <> (NOT ("n" = 2)))
            `n` + 2 * 3 > 0                 | (("n"::numeric + (2::numeric * 3)) > 0)
            `n` % `old` = 0                 | (("n"::numeric % NULLIF("new", 0)) = 0)
            `n` NOT IN (1, 2)               | (NOT (("n" = 1) OR ("n" = 2)))
            `n` BETWEEN 1 AND 2 AND `old`   | ((("n" >= 1) AND ("n" <= 2)) AND ("new" <> 0))
            `due` < '2020-01-01'            | ("due" < '2020-01-01'::timestamp)
            `exact` = _utf8mb4'it''s'       | ("exact" = 'it''s')
            `loose` = 'A'                   | (lower(rtrim("loose")) = lower('A'))
            `loose` LIKE 'a%'               | ("loose" ILIKE 'a%')
            `exact` NOT LIKE 'a%'           | (NOT ("exact" LIKE 'a%'))
            """)
    void aConditionMeansInTheTargetWhatItMeansInMySql(String source, String target) {
        assertThat(new Expressions(PLAN, "").whole(Lexer.split(source)).truth()).isEqualTo(target);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '#', textBlock = """
            `n` / 2               | another precision
            `hidden` > 0          | is not synced
            `loose` < 'b'         | another collation
            `loose` = `exact`     | two collations
            `n` = '1'             | combines values
            `loose` + 1           | no integer or decimal
            `loose` LIKE `exact`  | plain pattern
            `loose` = 'wh?'       | question mark
            `loose` = _binary'a'  | character set binary
            `due` = '2020-02-30'  | is no date
            soundex(`loose`)      | no equal of its 'soundex'
            """)
    void whatMayMeanSomethingElseIsRefusedWithItsReason(String source, String reason) {
        assertThatThrownBy(() -> new Expressions(PLAN, "").whole(Lexer.split(source)))
                .isInstanceOf(Untranslatable.class)
                .hasMessageContaining(reason);
    }

    @Test
    void columnsAreReadFromTheGivenRowAndRefusedWithoutOne() {
        assertThat(new Expressions(PLAN, "NEW.").whole(Lexer.split("`old`")).sql())
                .isEqualTo("NEW.\"new\"");
        assertThatThrownBy(() -> new Expressions(PLAN, null).whole(Lexer.split("`old`")))
                .hasMessageContaining("depends on another column");
    }

    private static Column column(String name, String type, String inMySql) {
        return Column.of(name, type).withSourceType(inMySql);
    }
}

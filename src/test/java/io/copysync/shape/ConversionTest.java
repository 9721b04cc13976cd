package io.copysync.shape;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.SettingsException;
import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.mysql.sql.MySqlType;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConversionTest {
    private static final TableName NAME = new TableName("shop", "t");
    private static final String UUID = "0a1b2c3d-0000-4000-8000-00000000000f";

    /** An empty result means that the value is refused. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            smallint                    | bool                        | 1                      | true
            smallint                    | bool                        | 0                      | false
            smallint                    | bool                        | 2                      |
            smallint                    | bool                        | -1                     |
            bit(1)                      | boolean                     | 1                      | true
            text                        | boolean                     | Y                      | true
            text                        | boolean                     | tr                     |
            boolean                     | int                         | t                      | 1
            bit(8)                      | smallint                    | 11111111               | 255
            numeric(20,0)               | bigint                      | 9223372036854775807    | 9223372036854775807
            numeric(20,0)               | bigint                      | 9223372036854775808    |
            numeric(5,2)                | int2                        | 7.00                   | 7
            numeric(5,2)                | int2                        | 7.50                   |
            numeric                     | int                         | NaN                    |
            numeric                     | float8                      | 0.1                    | 0.1
            bigint                      | float8                      | 9007199254740993       |
            integer                     | real                        | 16777217               |
            double precision            | real                        | 1e300                  |
            double precision            | real                        | 1e-300                 |
            double precision            | numeric                     | -Infinity              | -Infinity
            text                        | varchar(2)                  | 😀😀                   | 😀😀
            text                        | varchar(2)                  | 'ab '                  |
            text                        | char(3)                     | 'a '                   |
            character(5)                | varchar(2)                  | 'ab   '                | ab
            bytea                       | text                        | \\xc3a9                | é
            bytea                       | text                        | \\xc3                  |
            text                        | uuid                        | 0A1B2C3D00004000800000000000000F | 0a1b2c3d-0000-4000-8000-00000000000f
            text                        | uuid                        | ''                     |
            bytea                       | uuid                        | \\x00                  |
            text                        | text[]                      | a "b",NULL,\\          | {"a \\"b\\"","NULL","\\\\"}
            text                        | text[]                      | ''                     | {}
            interval                    | time                        | 24:00:00.000000        | 24:00:00.000000
            interval                    | time                        | 24:00:01               |
            interval                    | time                        | -01:00:00              |
            interval                    | time                        | 1 day 01:00:00         |
            timestamp without time zone | timestamptz at europe/paris | 2026-07-01 12:00:00.25 | 2026-07-01 10:00:00.25+00
            timestamp without time zone | timestamptz at Europe/Paris | 2026-10-25 02:30:00    | 2026-10-25 01:30:00+00
            timestamp without time zone | timestamptz at Europe/Paris | 2026-03-29 02:30:00    |
            timestamp without time zone | timestamptz at +02:00       | 0001-01-01 01:00:00    | 0001-12-31 23:00:00+00 BC
            timestamp without time zone | timestamptz at UTC          | infinity               | infinity
            timestamp with time zone    | timestamp at Asia/Kolkata   | 2026-01-01 00:00:00+00 | 2026-01-01 05:30:00
            timestamp without time zone | date                        | 2026-01-01 00:00:01    |
            text                        | date                        | 2026-02-30             |
            text                        | date                        | today                  |
            text                        | timestamptz                 | 2026-01-01 00:00:00    |
            """)
    void aValueIsKeptOrRefused(String from, String to, String value, String converted) {
        TablePlan plan = rules("column.c.type=" + to).map(table(List.of(), Column.of("c", from)));
        assertThat(plan.convertText("c", value).orElse(null)).isEqualTo(converted);
    }

    @Test
    void aKeyIsConvertedOnlyFromOneSpelling() {
        TablePlan number = rules("column.c.type=int").map(table(List.of("c"), Column.of("c", "text")));
        assertThat(number.convertText("c", "-7")).contains("-7");
        for (String other : List.of("007", "+7", "7.0", "-0", "7e0")) {
            assertThat(number.convertText("c", other)).as(other).isEmpty();
        }
        ShapeRules uuid = rules("column.c.type=uuid");
        TablePlan exact = uuid.map(table(List.of("c"), mysql("c", "char(36) collate ascii_bin")));
        assertThat(exact.convertText("c", UUID)).contains(UUID);
        assertThat(exact.convertText("c", UUID.replace('a', 'A'))).isEmpty();
        assertThat(exact.convertText("c", UUID.replace("-", ""))).isEmpty();
        TablePlan folded = uuid.map(table(List.of("c"), mysql("c", "char(36) collate ascii_general_ci")));
        assertThat(folded.convertText("c", UUID.replace('a', 'A'))).contains(UUID);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            text                        | numeric                   | two keys could become one
            text                        | public.ltree              | two keys could become one
            text                        | jsonb                     | two keys could become one
            text                        | date                      | two keys could become one
            numeric                     | float8                    | two keys could become one
            timestamp with time zone    | timestamp at Europe/Paris | two keys could become one
            timestamp without time zone | timestamptz               | no time zone is stated
            integer                     | uuid                      | no such conversion
            text                        | enum                      | states no labels
            text                        | mood                      | with its schema
            text                        | int); DROP TABLE t; --    | cannot convert
            text                        | text at UTC               | Only timestamp
            text                        | timestamptz at Mars       | must be a type
            """)
    void anUnsafeRuleIsRefusedBeforeAnyRow(String from, String to, String reason) {
        assertThatThrownBy(() -> rules("column.c.type=" + to).map(table(List.of("c"), Column.of("c", from))))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining(reason);
    }

    @Test
    void theRuleThatSaysMostCounts() {
        Table table = table(
                List.of(),
                mysql("a", "tinyint(1)"),
                mysql("b", "tinyint(4)"),
                mysql("c", "tinyint(1)"),
                mysql("d", "int(10) unsigned"),
                mysql("e", "int"),
                mysql("f", "datetime(3)"),
                mysql("g", "enum('x','y') collate utf8mb4_bin"));
        ShapeRules rules = rules(
                "column.shop.*.c.type=text",
                "type.BOOL=boolean",
                "type.tinyint=int",
                "type.integer unsigned=numeric(10)",
                "type.timestamp=text",
                "type.enum=enum",
                "column.t*.type=text",
                "column.other.a.rename=z");
        assertThat(rules.map(table).target().columns())
                .extracting(Column::type)
                .containsExactly(
                        "boolean",
                        "integer",
                        "text",
                        "numeric(10,0)",
                        "integer",
                        "timestamp(3) without time zone",
                        "shop.t_g");
        assertThat(new RuleCheck(Settings.of(Map.of()), rules, Set.of()).checkCatalog(List.of(table)))
                .extracting(finding -> finding.text().replace(" matches no synced column of the source.", ""))
                .containsExactly("column.other.a.rename", "column.t*.type", "type.timestamp");
    }

    @Test
    void aColumnCalledLikeASystemColumnIsReportedAndNeverTakesAnothersPlace() {
        Table box = table(List.of(), Column.of("xmin", "real"));
        assertThat(new RuleCheck(Settings.of(Map.of()), rules(), Set.of()).checkCatalog(List.of(box)))
                .extracting(Finding::text)
                .singleElement()
                .asString()
                .startsWith("shop.t.xmin is called xmin_");
        Table both = table(List.of(), Column.of("xmin", "real"), Column.of("xmin_", "real"));
        assertThatThrownBy(() -> rules().map(both)).hasMessageContaining("--set column.shop.t.xmin.rename=NAME");
        assertThat(rules("column.shop.t.xmin.rename=west").map(both).target().columnNames())
                .containsExactly("west", "xmin_");
        assertThatThrownBy(() -> rules("column.xmin.rename=ctid").map(box)).hasMessageContaining("system column");
    }

    @Test
    void aColumnThatAGeneratedOneReadsKeepsItsNameAndType() {
        Table table = table(
                List.of(),
                Column.of("a", "integer"),
                Column.of("aa", "integer"),
                new Column("g", "integer", true, "(a * 2)", null));
        assertThatThrownBy(() -> rules("column.a.rename=b").map(table)).hasMessageContaining("exclude-columns=g");
        assertThatThrownBy(() -> rules("column.g.type=text").map(table)).hasMessageContaining("exclude-columns=g");
        assertThat(rules("column.aa.rename=b", "column.g.rename=h")
                        .map(table)
                        .target()
                        .columnNames())
                .containsExactly("a", "b", "h");
    }

    @Test
    void aTableThatNoRuleTouchesPassesAsItIs() {
        Table table = table(List.of("id"), mysql("id", "int"), mysql("weight", "double"));
        TablePlan plan = rules("type.tinyint(1)=boolean", "type.int=integer").map(table, name -> {
            throw new AssertionError("The target was asked about " + name);
        });
        assertThat(plan.target()).isSameAs(table);
        assertThat(plan.rules()).isEqualTo(AppliedRules.NONE);
    }

    private static Column mysql(String name, String type) {
        return Column.of(name, MySqlType.parse(type).orElseThrow().targetType()).withSourceType(type);
    }

    private static Table table(List<String> key, Column... columns) {
        return new Table(NAME, List.of(columns), key);
    }

    private static ShapeRules rules(String... settings) {
        Map<String, String> given = new LinkedHashMap<>();
        for (String setting : settings) {
            String[] parts = setting.split("=", 2);
            given.put(parts[0], parts[1]);
        }
        return new ShapeRules(Settings.of(given));
    }
}

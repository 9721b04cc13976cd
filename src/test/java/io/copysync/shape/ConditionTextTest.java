package io.copysync.shape;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConditionTextTest {
    private static final Table TABLE = new Table(
            new TableName("public", "t"),
            Stream.of("a", "b", "größe", "it's \"x\"")
                    .map(name -> Column.of(name, "text"))
                    .toList(),
            List.of());

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            A = 'b' -- b                  | a
            ab = 'it''s a' /* a */ or b   | b
            E'\\' a' = b                  | b
            $q$ a ' $q$ = größe           | größe
            "it's ""x""\" = 'a'           | it's "x"
            "A" = date'b' or a            | a
            """)
    void onlyANameOutsideTextsAndCommentsIsAColumn(String condition, String column) {
        assertThat(new ConditionText(condition).columnsOf(TABLE))
                .extracting(Column::name)
                .containsExactly(column);
    }
}

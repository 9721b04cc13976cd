package io.copysync.source.mysql.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.event.TableName;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.sql.DdlParser;
import io.copysync.source.mysql.sql.Lexer;
import io.copysync.source.mysql.sql.Names;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LineageTest {
    private static final TableDefinition STORED = table("t", "id", "a", "b");

    private static TableDefinition table(String name, String... columns) {
        List<ColumnDefinition> definitions = Stream.of(columns)
                .map(column -> new ColumnDefinition(column, "int", "int", true, "", 10, 0, "", false))
                .toList();
        return new TableDefinition(
                new TableName("shop", name), definitions, List.of("id"), "PRIMARY", "innodb", false, Map.of());
    }

    private static Lineage after(String statements) {
        Lineage lineage = new Lineage(MySqlFingerprint.startingAt(BinlogPosition.ORIGIN, STORED, List.of(), null));
        long offset = 0;
        for (String sql : statements.split(";", -1)) {
            BinlogPosition end = new BinlogPosition("binlog.1", ++offset);
            DdlParser.effects(Lexer.split(sql), new Names("shop", name -> name))
                    .forEach(effect -> lineage.apply(effect, end));
        }
        return lineage;
    }

    @Test
    void olderRowsAreMappedThroughRenamesAdditionsAndDrops() throws Exception {
        Lineage lineage = after(
                "ALTER TABLE t RENAME COLUMN a TO x, DROP b, ADD c int DEFAULT 7 FIRST; ALTER TABLE other DROP x; RENAME TABLE t TO u");
        TableDefinition now = table("u", "c", "id", "x");
        lineage.confirm(now);
        Map<String, String> fills = lineage.fills(now, Map.of("c", Optional.of("7")));
        assertThat(fills).isEqualTo(Map.of("c", "7"));
        assertThat(lineage.renamedColumns(now)).isEqualTo(Map.of("a", "x"));
        assertThat(lineage.eras(now, fills, BinlogPosition.ORIGIN))
                .extracting(MySqlFingerprint.Era::becomes)
                .containsExactly(List.of("id", "x", ""), List.of("c", "id", "x"));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "ALTER TABLE t ENGINE blackhole; ALTER TABLE t ENGINE InnoDB | engine was set to blackhole",
                "ALTER TABLE t MODIFY t.a tinyint; ALTER TABLE t MODIFY a int | changed more than once",
                "ALTER TABLE t DROP b; ALTER TABLE t ADD b int | has taken the name b",
                "ALTER TABLE t RENAME COLUMN a TO b, RENAME COLUMN b TO a; ALTER TABLE t RENAME COLUMN a TO b, RENAME COLUMN b TO a | has taken the name",
                "RENAME TABLE t TO away, u TO t; RENAME TABLE t TO u, away TO t | has taken its name",
                "ALTER TABLE t DROP PRIMARY KEY; ALTER TABLE t ADD PRIMARY KEY (id) | PRIMARY was dropped",
                "ALTER TABLE t CONVERT TO CHARSET ascii | converted to ascii",
                "ALTER TABLE t MODIFY unheard int | not known to have",
                "ALTER TABLE t SHUFFLE | not understood"
            })
    void aChangeThatLeavesTheDefinitionAsItWasStillCallsForACopy(String statements, String reason) {
        Lineage lineage = after(statements);
        assertThatThrownBy(() -> {
                    lineage.confirm(STORED);
                    lineage.eras(STORED, Map.of(), BinlogPosition.ORIGIN);
                })
                .isInstanceOf(Lineage.Unknown.class)
                .hasMessageContaining(reason);
    }

    @Test
    void aFingerprintWithoutACreationTimeOpensAndCallsForNoCopy() {
        String text = MySqlFingerprint.startingAt(BinlogPosition.ORIGIN, STORED, List.of(), "1")
                .text();
        assertThat(MySqlFingerprint.parse(text).predates("2")).isTrue();
        assertThat(MySqlFingerprint.parse(text.replace(",\"createdAt\":\"1\"", ""))
                        .predates("2"))
                .isFalse();
    }
}

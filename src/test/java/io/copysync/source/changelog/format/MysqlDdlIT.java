package io.copysync.source.changelog.format;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.source.changelog.Replays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MysqlDdlIT extends Replays {
    private static String row(int id) {
        return "{'data':[{'id':'%d','ok':'1'}],'database':'shop','isDdl':false,'mysqlType':{'id':'int','ok':'bit(1)'},'pkNames':['id'],'table':'t','type':'INSERT'}\n"
                .formatted(id);
    }

    private static String ddl(String sql) {
        return "{'data':null,'database':'shop','isDdl':true,'sql':'%s','table':'t','type':'ALTER'}\n".formatted(sql);
    }

    @Test
    void aBitIsABitAsFromALiveSourceAndAnOlderBooleanColumnIsKept() {
        applies(row(1) + ddl("ALTER TABLE t /*!50100 ADD flags bit(4) DEFAULT b^101^ */"));
        assertThat(target.rows("SELECT pg_typeof(ok), flags FROM shop.t")).containsExactly("bit|0101");
        target.execute("ALTER TABLE shop.t ALTER ok TYPE boolean USING ok = '1'");
        applies(row(2));
        assertThat(target.rows("SELECT ok FROM shop.t")).containsExactly("t", "t");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "varchar(10) NOT NULL DEFAULT ^0000-00-00^|0000-00-00",
                "enum(^0000-00^,^b^) NOT NULL|0000-00",
                "date DEFAULT ^0000-00-00^|none",
                "date DEFAULT ^2024-02-00^|none",
                "date DEFAULT ^2024-02-01^|2024-02-01",
                "char(5) DEFAULT ^a  ^|a",
                "enum(^on^,^off^) DEFAULT ^OFF^|off",
                "set(^a^,^b^) DEFAULT ^b,A^|a,b"
            })
    void olderRowsGetADefaultAsTheColumnsOwnTypeReadsIt(String definition, String value) {
        applies(row(1) + ddl("ALTER TABLE t ADD d " + definition));
        assertThat(target.rows("SELECT coalesce(d::text, 'none') FROM shop.t")).containsExactly(value);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ALTER TABLE t /*!50100 TRUNCATE PARTITION p0 */",
                "ALTER TABLE t ENGINE=BLACKHOLE",
                "TRUNCATE t somehow"
            })
    void aStatementThatMayHaveChangedRowsStopsTheReplay(String sql) {
        assertThat(refusal(row(1) + ddl(sql))).contains("shop.t may have changed");
        assertThat(target.rows("SELECT id FROM shop.t")).containsExactly("1");
    }
}

package io.copysync.source.mysql;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.TimeZone;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MySqlTypesIT extends OnMySql {
    /**
     * Per line the source's type, the target's, and values as {@code source's SQL => target's text}. The servers are
     * at +08:00 and in Los Angeles, and the text is printed in UTC.
     */
    private static final String BOTH = """
            tinyint | smallint | -128 => -128 | 127 => 127
            tinyint(1) | smallint | 2 => 2 | -1 => -1
            tinyint unsigned | smallint | 255 => 255 | 0 => 0
            smallint | smallint | -32768 => -32768
            smallint unsigned | integer | 65535 => 65535
            mediumint | integer | -8388608 => -8388608 | 8388607 => 8388607
            mediumint unsigned | integer | 16777215 => 16777215
            int | integer | -2147483648 => -2147483648
            int(12) unsigned zerofill | bigint | 4294967295 => 4294967295 | 7 => 7
            bigint | bigint | -9223372036854775808 => -9223372036854775808 | 9223372036854775807 => 9223372036854775807
            bigint unsigned | numeric(20,0) | 18446744073709551615 => 18446744073709551615 | 9223372036854775808 => 9223372036854775808 | 0 => 0
            decimal(65,30) | numeric(65,30) | -99999999999999999999999999999999999.999999999999999999999999999999 => -99999999999999999999999999999999999.999999999999999999999999999999 | 1e-30 => 0.000000000000000000000000000001
            decimal(4,4) | numeric(4,4) | -0.0001 => -0.0001 | 0 => 0.0000
            float | real | 1.1234567 => 1.1234567 | -3.4028234e38 => -3.4028235e+38 | 1.4e-45 => 1e-45
            float(7,2) | real | 12345.67 => 12345.67
            double | double precision | 1.7976931348623157e308 => 1.7976931348623157e+308 | 5e-324 => 5e-324 | 0.1e0 + 0.2e0 => 0.30000000000000004
            bit(1) | bit(1) | 1 => 1 | 0 => 0
            bit(10) | bit(10) | b'1000000011' => 1000000011 | 1 => 0000000001
            bit(64) | bit(64) | 0x8000000000000001 => 1000000000000000000000000000000000000000000000000000000000000001
            year | smallint | 1901 => 1901 | 2155 => 2155 | 0 => 0
            date | date | '0001-01-01' => 0001-01-01 | '1582-10-10' => 1582-10-10 | '9999-12-31' => 9999-12-31
            datetime | timestamp(0) without time zone | '0069-12-31 23:59:59' => 0069-12-31 23:59:59 | '2026-03-08 02:30:00' => 2026-03-08 02:30:00
            datetime(1) | timestamp(1) without time zone | '1969-12-31 23:59:59.9' => 1969-12-31 23:59:59.9
            datetime(6) | timestamp(6) without time zone | '1000-01-01 00:00:00.000001' => 1000-01-01 00:00:00.000001 | '9999-12-31 23:59:59.999999' => 9999-12-31 23:59:59.999999
            timestamp | timestamp(0) with time zone | '1970-01-01 08:00:01' => 1970-01-01 00:00:01+00
            timestamp(3) | timestamp(3) with time zone | '2038-01-19 11:14:07.999' => 2038-01-19 03:14:07.999+00
            time | interval | '-838:59:59' => -838:59:59 | '838:59:59' => 838:59:59 | '24:00:00' => 24:00:00 | '-00:00:01' => -00:00:01
            time(1) | interval | '-00:00:00.1' => -00:00:00.1 | '-01:00:00' => -01:00:00 | '25:00:00.9' => 25:00:00.9
            time(4) | interval | '-12:34:56.0001' => -12:34:56.0001
            time(6) | interval | '-00:00:00.000001' => -00:00:00.000001 | '-837:59:59.999999' => -837:59:59.999999 | '00:00:00' => 00:00:00
            char(255) | character varying(255) | ' a  ' =>  a | '' =>\s
            varchar(20) | character varying(20) | '数据 🚚' => 数据 🚚 | _utf8mb4 x'5c4e09270a22efbfbd' => \\N\t'\\n"\uFFFD
            varchar(9) charset latin1 | character varying(9) | 'é€' => é€ | _latin1 x'819d' => \u0081\u009D
            varchar(9) charset gbk | character varying(9) | '数据a' => 数据a | _gbk x'815ca1a4' => 乗·
            varchar(9) charset ujis | character varying(9) | 'あé' => あé
            char(9) charset utf16 | character varying(9) | '🚚a' => 🚚a
            char(9) charset utf32 | character varying(9) | '🚚a' => 🚚a
            tinytext charset cp1251 | text | 'жук' => жук
            longtext | text | '__debezium_unavailable_value' => __debezium_unavailable_value
            binary(4) | bytea | x'0100' => \\x01000000 | '' => \\x00000000 | x'20202020' => \\x20202020
            varbinary(300) | bytea | x'00ff00' => \\x00ff00 | '' => \\x
            longblob | bytea | x'c328' => \\xc328
            enum('a','b,c','it''s','b\\\\s','é','?','🚚') | text | 'b,c' => b,c | 'it''s' => it's | 4 => b\\s | 5 => é | 6 => ? | 7 => 🚚 | 'none' =>\s
            set('x','🚚','z') | text | 'z,x' => x,z | '' =>  | 7 => x,🚚,z
            point | bytea | ST_GeomFromText('POINT(1 2)') => \\x0101000000000000000000f03f0000000000000040
            geometry | bytea | ST_GeomFromText('POINT(1 2)', 3857) => \\x0101000020110f0000000000000000f03f0000000000000040
            """;

    private static final String MARIADB = """
            json | text | '{"b": 1.0, "b":"é"}' => {"b": 1.0, "b":"é"}
            uuid | uuid | '123e4567-e89b-12d3-a456-426655440000' => 123e4567-e89b-12d3-a456-426655440000 | '00112233-4455-4677-8899-000000000000' => 00112233-4455-4677-8899-000000000000
            inet4 | inet | '10.0.0.0' => 10.0.0.0/32 | '255.1.2.3' => 255.1.2.3/32
            inet6 | inet | '2001:db8::' => 2001:db8::/128 | '::ffff:1.2.3.4' => ::ffff:1.2.3.4/128
            """;

    private static final String MYSQL = """
            json | jsonb | '{"é": [1.0, 1e-7, 0.1, 18446744073709551615, -9223372036854775808, null, true, "🚚\\\\n"]}' => {"é": [1.0, 0.0000001, 0.1, 18446744073709551615, -9223372036854775808, null, true, "🚚\\n"]} | 'null' => null | '2e23' => 200000000000000000000000
            json | jsonb | JSON_ARRAY(1.50, TIME'-01:02:03.4', TIMESTAMP'2026-01-02 03:04:05.010', DATE'2026-01-02', x'ff') => [1.50, "-01:02:03.400000", "2026-01-02 03:04:05.010000", "2026-01-02", "base64:type15:/w=="]
            varchar(9) charset gb18030 | character varying(9) | '数🚚' => 数🚚
            """;

    private static final String VECTOR =
            "vector(2) | real[] | STRING_TO_VECTOR('[1.1234567, -3e38]') => {1.1234567,-3e+38}";

    @Test
    void everyTypeArrivesExactlyByCopyAndByBinlog() {
        boolean hasVectors = sync.sourceRows("SELECT VERSION()").get(0).startsWith("9.");
        List<String[]> types = (BOTH + (onMariaDb() ? MARIADB : MYSQL) + (hasVectors ? VECTOR : ""))
                .lines()
                .map(line -> line.split(" \\| ", -1))
                .toList();
        int rows = types.stream().mapToInt(type -> type.length - 1).max().orElseThrow();
        String columns = IntStream.range(0, types.size())
                .mapToObj(i -> "c" + i + " " + types.get(i)[0] + " NULL")
                .collect(joining(", "));
        sync.source("CREATE TABLE keyed (id int PRIMARY KEY, " + columns + "); CREATE TABLE keyless (id int, " + columns
                + ")");
        TimeZone usual = TimeZone.getDefault();
        TimeZone.setDefault(TimeZone.getTimeZone("Asia/Kathmandu"));
        try {
            sync.source(inserts(types, rows, 0));
            sync.catchUp();
            // A keyless row is found by all its values, so this also shows that both ways give the same ones.
            sync.catchUpWithoutCopy(
                    "keyed",
                    "keyed",
                    inserts(types, rows, 100) + inserts(types, rows, 200)
                            + "DELETE FROM keyless WHERE id >= 200; UPDATE keyless SET id = id + 50 WHERE id < 100");
        } finally {
            TimeZone.setDefault(usual);
        }
        for (int i = 0; i < types.size(); i++) {
            String[] type = types.get(i);
            List<String> values =
                    IntStream.range(0, rows).mapToObj(row -> part(type, row, 1)).toList();
            String query = "SELECT replace(c" + i + "::text, E'\\n', '\\n') FROM ~.%s WHERE id < 200 ORDER BY id";
            for (String table : List.of("keyed", "keyless")) {
                assertThat(sync.targetRows(query.formatted(table)))
                        .as(type[0] + " in " + table)
                        .isEqualTo(
                                Stream.concat(values.stream(), values.stream()).toList());
            }
            assertThat(sync.targetRows(
                            "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = '~.keyed'::regclass"
                                    + " AND attname = 'c" + i + "'"))
                    .containsExactly(type[1]);
        }
    }

    @Test
    void aValueLargerThanOnePacketArrivesWhole() {
        sync.source(
                "CREATE TABLE t (id int PRIMARY KEY, b longblob); INSERT INTO t VALUES (1, REPEAT(x'00ff7f', 6000000))");
        sync.catchUp();
        sync.source("INSERT INTO t SELECT 2, b FROM t");
        sync.catchUp();
        assertThat(sync.targetRows("SELECT length(b), get_byte(b, 17999999), count(*) FROM ~.t GROUP BY b"))
                .containsExactly("18000000|127|2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aZeroDateStopsTheSyncUnlessASettingSaysNull(boolean inCopy) {
        sync.source("CREATE TABLE t (d date NOT NULL, at datetime NOT NULL, ts timestamp NULL, id int PRIMARY KEY)");
        if (!inCopy) {
            sync.catchUp();
        }
        sync.source(
                "SET sql_mode = 'ALLOW_INVALID_DATES'; INSERT INTO t VALUES ('2026-01-01', '2026-02-31', 0, 7), (0, '2026-00-01', 0, 8)");
        assertThat(stop()).contains(sync.name() + ".t.at", "2026-02-31", "id=7", "source.zero-dates=null");
        sync.with("source.zero-dates=null").catchUp();
        assertThat(sync.targetRows("SELECT * FROM ~.t ORDER BY id"))
                .containsExactly("2026-01-01|null|null|7", "null|null|null|8");
    }

    @ParameterizedTest
    @CsvSource({"true, remove, ab", "false, replace, a\uFFFDb"})
    void aNulCharacterStopsTheSyncUnlessASettingSaysOtherwise(boolean inCopy, String setting, String stored) {
        sync.source("CREATE TABLE t (id varchar(5) PRIMARY KEY, note text)");
        if (!inCopy) {
            sync.catchUp();
        }
        sync.source("INSERT INTO t VALUES ('k', 'a\\0b')");
        assertThat(stop()).contains(sync.name() + ".t.note", "id=k", "source.nul-characters");
        sync.with("source.nul-characters=" + setting).catchUp();
        assertThat(sync.targetRows("SELECT note FROM ~.t")).containsExactly(stored);
        sync.source("INSERT INTO t VALUES ('k\\0k', '')");
        assertThat(stop()).contains(sync.name() + ".t.id", "does not apply to a key");
    }

    @Test
    void aNulCharacterInJsonIsToldFromAnEscapedBackslash() {
        org.junit.jupiter.api.Assumptions.assumeFalse(onMariaDb(), "MariaDB's JSON is text");
        sync.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, j json)");
        sync.source("INSERT INTO t VALUES (1, JSON_ARRAY('a\\0b', CONCAT(CHAR(92 USING utf8mb4), 'u0000')))");
        assertThat(stop()).contains(".t.j", "source.nul-characters");
        sync.with("source.nul-characters=remove").catchUp();
        assertThat(sync.targetRows("SELECT j ->> 0, length(j ->> 1) FROM ~.t")).containsExactly("ab|6");
    }

    @Test
    void bytesThatAreNoTextStopTheSyncUnlessTheirColumnIsExcluded() {
        sync.syncAndAssertEqual("CREATE TABLE t (id int PRIMARY KEY, note varchar(5) CHARSET cp1250)");
        sync.source("INSERT INTO t VALUES (1, _cp1250 x'81')");
        assertThat(stop()).contains(".t.note", "no cp1250 text", "id=1");
        sync.with("table.t.exclude-columns=note").catchUp();
        assertThat(sync.targetRows("SELECT id, note FROM ~.t")).containsExactly("1|null");
    }

    private static String inserts(List<String[]> types, int rows, int firstId) {
        String values = IntStream.range(0, rows)
                .mapToObj(row -> types.stream()
                        .map(type -> part(type, row, 0))
                        .collect(joining(", ", "(" + (firstId + row) + ", ", ")")))
                .collect(joining(", "));
        return "SET sql_mode = '', time_zone = '+08:00'; INSERT INTO keyed VALUES " + values
                + "; INSERT INTO keyless VALUES " + values + ";";
    }

    /** One side of a type's value. After its last value comes NULL. */
    private static String part(String[] type, int row, int side) {
        return row + 2 < type.length ? type[row + 2].split(" => ", -1)[side] : "null";
    }
}

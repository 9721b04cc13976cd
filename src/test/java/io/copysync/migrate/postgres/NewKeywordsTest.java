package io.copysync.migrate.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NewKeywordsTest {
    @Test
    void namesAreQuoted() {
        assertThat(NewKeywords.quoted(
                        "-- it's new\nCREATE FUNCTION s.json_value(json json[], system_user text) AS $_$ $1 $_$"))
                .isEqualTo(
                        "-- it's new\nCREATE FUNCTION s.\"json_value\"(\"json\" \"json\"[], \"system_user\" text) AS $_$ $1 $_$");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "DEFAULT 'it''s json'",
                "\"a \"\" json\"",
                "AS $_$ SELECT $$ json $$ json $_$",
                "jsonb, to_json, json_each, a$json, json$",
                "x IS JSON AND SYSTEM_USER"
            })
    void otherTextStays(String sql) {
        assertThat(NewKeywords.quoted(sql)).isEqualTo(sql);
    }
}

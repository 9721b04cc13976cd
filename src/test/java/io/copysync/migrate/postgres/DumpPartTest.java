package io.copysync.migrate.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Newer servers print some objects in other words than the older ones that they were made from. */
class DumpPartTest {
    private static final String SEVEN = "SELECT,INSERT,REFERENCES,DELETE,TRIGGER,TRUNCATE,UPDATE";

    @Test
    void theModeInOfAProcedureIsNoDifference() {
        assertThat(procedure("IN ", "x IN (1)")).isEqualTo(procedure("", "x IN (1)"));
        assertThat(procedure("INOUT ", "1")).isNotEqualTo(procedure("", "1"));
        assertThat(procedure("", "'(IN '")).isNotEqualTo(procedure("", "'('"));
    }

    @ParameterizedTest
    @CsvSource({
        "span, span_multirange, true",
        "timerange, timemultirange, true",
        "\"Span\", \"Span_multirange\", true",
        "span, spans, false",
        "span, span_multirange2, false"
    })
    void onlyAMultirangeOfTheUsualNameIsNoDifference(String range, String multirange, boolean equal) {
        String definition = "CREATE TYPE public." + range
                + " AS RANGE (\n    subtype = text%s,\n    collation = pg_catalog.\"C\"\n);";

        assertThat(texts(entry("TYPE", range, definition.formatted("")))
                        .equals(texts(entry(
                                "TYPE",
                                range,
                                definition.formatted(",\n    multirange_type_name = public." + multirange)))))
                .isEqualTo(equal);
    }

    @Test
    void maintainMayBeGainedButNotLost() {
        DumpPart older = grants("REVOKE " + SEVEN, "GRANT SELECT,INSERT");
        DumpPart newer = grants("REVOKE ALL", "GRANT SELECT,INSERT,MAINTAIN");

        assertThat(newer.hasGrantsOf(older)).isTrue();
        assertThat(older.hasGrantsOf(newer)).isFalse();
        assertThat(grants("REVOKE ALL", "GRANT SELECT,MAINTAIN").hasGrantsOf(older))
                .isFalse();
    }

    private static DumpPart grants(String revocation, String grant) {
        String sql = revocation + " ON TABLE public.t FROM app;\n" + grant + " ON TABLE public.t TO app;";
        return DumpPart.of(List.of(entry("ACL", "TABLE t", sql)))
                .values()
                .iterator()
                .next();
    }

    private static Map<String, String> procedure(String mode, String value) {
        String signature = "p(%sx integer, %1$sy text)".formatted(mode);
        return texts(
                entry(
                        "PROCEDURE",
                        "p(integer, text)",
                        "CREATE PROCEDURE public.%s\n    AS $$SELECT %s$$;\n\nALTER PROCEDURE public.%1$s OWNER TO app;"
                                .formatted(signature, value)),
                entry(
                        "COMMENT",
                        "PROCEDURE " + signature,
                        "COMMENT ON PROCEDURE public." + signature + " IS 'Does it.';"),
                entry(
                        "ACL",
                        "PROCEDURE " + signature,
                        "REVOKE ALL ON PROCEDURE public." + signature + " FROM PUBLIC;"));
    }

    private static Map<String, String> texts(DumpEntry... dump) {
        Map<String, String> texts = new HashMap<>();
        DumpPart.of(List.of(dump)).forEach((key, part) -> texts.put(key, part.text()));
        return texts;
    }

    private static DumpEntry entry(String type, String name, String sql) {
        return new DumpEntry(1, 0, 0, type, "public." + name, List.of(), "", sql);
    }
}

package io.copysync.shape.mask;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class MasksTest {
    @ParameterizedTest
    @CsvSource({
        "users.card, card, true",
        "users.c*, card, true",
        "card, users.card, false",
        "*.card, public.users.card, false",
        "public.users.card, users.card, true"
    })
    void noneWinsOnlyOverAMaskThatNamesTheColumnLessExactly(String masking, String clearing, boolean masked) {
        Settings settings = Settings.of(Map.of("column." + masking + ".mask", "redact"))
                .with("column." + clearing + ".mask", "none");
        assertThat(new Masks(settings).masks(new TableName("public", "users"), "card"))
                .isEqualTo(masked);
    }

    private static final TableName USERS = new TableName("shop", "users");

    @Test
    void theHashIsTheHmacOfTheValuesText() {
        // Test case 2 of RFC 4231.
        assertThat(mask("hash", "text", "what do ya want for nothing?"))
                .isEqualTo("5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    }

    static Stream<Arguments> spellings() {
        return Stream.of(
                arguments("boolean", "t", true),
                arguments("bigint", "7", 7L),
                arguments("character(4)", "ab  ", "ab"),
                arguments("double precision", "1e+20", 1e20),
                arguments("bytea", "\\x01", new byte[] {1}),
                arguments("timestamp without time zone", "2030-01-02 03:04:00", "2030-01-02T03:04:00.000"),
                arguments("timestamp(3) with time zone", "2030-01-02 03:04:05.5+00", "2030-01-02T05:04:05.500+02:00"));
    }

    @ParameterizedTest
    @MethodSource("spellings")
    void aValueHasOneHashWhicheverSourceSpellsIt(String type, Object one, Object other) {
        assertThat(mask("hash", type, one)).isEqualTo(mask("hash", type, other)).isNotEqualTo(mask("hash", type, "0"));
    }

    @Test
    void theOtherMasksShowNoMoreThanTheySay() {
        assertThat(mask("null", "integer", 1)).isNull();
        assertThat(mask("REDACT", "integer", 1)).isEqualTo("***");
        assertThat(mask("last-2", "text", "ab😀😀")).isEqualTo("**😀😀");
        assertThat(mask("last-4", "text", "1234")).isEqualTo("****");
    }

    @Test
    void whatWouldExposeAValueOrMergeKeysIsRefused() {
        Masks masks = new Masks(Settings.of(Map.of("column.users.mail.mask", "redact")));
        Column mail = Column.of("Mail", "text");
        assertThat(masks.of(USERS, mail, false)).isPresent();
        assertThatThrownBy(() -> masks.of(USERS, mail, true)).hasMessageContaining("mask=hash");
        assertThat(masks.check(List.of(new Table(USERS, List.of(Column.of("email", "text")), List.of())), Set.of()))
                .singleElement()
                .matches(Finding::blocking);
        assertThatThrownBy(() -> new Masks(Settings.of(Map.of("column.mail.mask", "hash"))))
                .hasMessageContaining("mask.secret");
    }

    private static Object mask(String kind, String type, Object value) {
        return new Masks(Settings.of(Map.of("column.c.mask", kind, "mask.secret", "Jefe")))
                .of(USERS, Column.of("c", type), false)
                .orElseThrow()
                .function()
                .apply(value);
    }
}

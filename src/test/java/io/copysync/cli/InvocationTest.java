package io.copysync.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class InvocationTest {
    @Test
    void aCommandGetsTheUsersOptionsAndProseDoesNot() {
        Invocation given = new Invocation("my shop.yaml", null, "postgresql://app@dw/w", Map.of("name", "east"));
        assertThat(
                        given.complete(
                                "copysync drop ends it.\nCopy it:  copysync resync public.it's\nor:  copysync drop --set name=b"))
                .isEqualTo("""
                    copysync drop ends it.
                    Copy it:  copysync resync -c 'my shop.yaml' --target postgresql://app@dw/w --set name=east 'public.it'\\''s'
                    or:  copysync drop -c 'my shop.yaml' --target postgresql://app@dw/w --set name=east --set name=b""");
    }

    @Test
    void aVariableStandsForEachSecret() {
        Map<String, String> overrides = new LinkedHashMap<>();
        overrides.put("mask.secret", "pepper");
        overrides.put("table.t.where", "mail <> 'ada@example.org'");
        overrides.put("table.u.where", "id > 1");
        overrides.put("column.password.mask", "null");
        assertThat(new Invocation(null, "postgresql://app:hunter2@db/shop", null, overrides)
                        .complete("Run:  copysync resync"))
                .isEqualTo(
                        "Run:  copysync resync --source \"${SOURCE_URL:?}\" --set mask.secret=\"${MASK_SECRET:?}\""
                                + " --set table.t.where=\"${TABLE_T_WHERE:?}\" --set 'table.u.where=id > 1' --set column.password.mask=null");
    }
}

package io.copysync.shape.mask;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.event.Column;
import io.copysync.event.TableName;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeldMasksTest {
    private static final String TOKEN = "ab".repeat(32);

    /** Each value passes through the masks in turn. In the result, HASH is the hash of the clear value. */
    @ParameterizedTest
    @CsvSource({
        "hash, HASH",
        "last-4 last-2, ******78",
        "last-2 last-4, ******78",
        "last-4 hash, ***",
        "hash last-4, ***",
        "hash last-4 hash, ***",
        "hash none hash, HASH",
        "hash redact hash, ***",
        "last-4 none last-4, ****5678",
        "hash null,"
    })
    void aMaskNeverTakesTheResultOfAnotherForAClearValue(String kinds, String expected) {
        HeldMasks held = HeldMasks.NONE;
        String value = "12345678";
        for (String kind : kinds.split(" ", -1)) {
            if (kind.equals("none")) {
                held = held.remasked(null);
            } else {
                Mask mask = stored(kind, "text");
                value = held.remask(value, mask);
                held = held.remasked(mask.label());
            }
        }

        assertThat(value).isEqualTo("HASH".equals(expected) ? fromSource("12345678", "text") : expected);
    }

    @Test
    void aClearValueThatLooksLikeAHashIsHashed() {
        assertThat(HeldMasks.NONE.remask(TOKEN, stored("hash", "text"))).isEqualTo(fromSource(TOKEN, "text"));
    }

    @ParameterizedTest
    @CsvSource({
        "integer, 7.00, 7",
        "'numeric(8,2)', 1.5, 1.50",
        "boolean, true, t",
        "inet, 10.0.0.1/32, 10.0.0.1",
        "inet, 2001:db8::/32, 2001:db8::/32",
        "double precision, 1e+20, 100000000000000000000"
    })
    void aStoredValueGetsTheHashOfTheSourcesValue(String type, String stored, String inSource) {
        assertThat(HeldMasks.NONE.remask(stored, stored("hash", type))).isEqualTo(fromSource(inSource, type));
    }

    @Test
    void hashesAreRememberedUntilAMaskHasRemovedThem() {
        String hash = stored("hash", "text").label();
        HeldMasks hashed = HeldMasks.only(hash);

        assertThat(hashed.remasked(hash).stale()).isFalse();
        assertThat(hashed.remasked(null).stale()).isTrue();
        assertThat(hashed.remasked(null).hasHashesOtherThan("mask hash 00000000"))
                .isTrue();
        assertThat(hashed.remasked("mask redact").hasHashesOtherThan("mask hash 00000000"))
                .isFalse();
        assertThat(masks("hash").forStored("mask hash 00000000", "text")).isEmpty();
    }

    private static Object fromSource(String value, String type) {
        return mask("hash", type).function().apply(value);
    }

    private static Mask stored(String kind, String type) {
        return masks(kind).forStored(mask(kind, type).label(), type).orElseThrow();
    }

    private static Mask mask(String kind, String type) {
        return masks(kind)
                .of(new TableName("s", "t"), Column.of("c", type), false)
                .orElseThrow();
    }

    private static Masks masks(String kind) {
        return new Masks(Settings.of(Map.of("column.c.mask", kind, "mask.secret", "secret")));
    }
}

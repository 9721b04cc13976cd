package io.copysync.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.NeedsAttentionException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StoredFormatTest {
    record Note(String text, long count) {}

    private static final StoredFormat<Note> FORMAT = StoredFormat.of(Note.class, 2);
    private static final Note NOTE = new Note("é", 7);

    @Test
    void theVersionStandsBeforeTheComponents() {
        assertThat(FORMAT.write(NOTE)).isEqualTo("{\"version\":2,\"text\":\"é\",\"count\":7}");
        assertThat(StoredFormat.unnumbered(Note.class).write(NOTE)).isEqualTo("{\"text\":\"é\",\"count\":7}");
        assertThat(StoredFormat.numberedAsFormat(Note.class, 1).writeAscii(NOTE))
                .isEqualTo("{\"format\":1,\"text\":\"\\u00E9\",\"count\":7}");
    }

    @Test
    void whatWasWrittenIsRead() {
        assertThat(FORMAT.read(FORMAT.write(NOTE), "A note")).isEqualTo(NOTE);
        assertThat(FORMAT.read(FORMAT.writeAscii(NOTE), "A note")).isEqualTo(NOTE);
    }

    @Test
    void aFormatWithoutAVersionRefusesOneThatHasGainedIt() {
        assertThat(StoredFormat.unnumbered(Note.class).parse(FORMAT.write(NOTE)))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "null",
                "[]",
                "{",
                "{\"text\":\"a\"}",
                "{\"version\":3,\"text\":\"a\"}",
                "{\"version\":2,\"text\":\"a\",\"more\":1}",
                "{\"version\":2,\"count\":\"secret\"}",
                "{\"version\":2,\"text\":\"a\"} x"
            })
    void anythingElseIsRefusedWithoutBeingQuoted(String text) {
        assertThatThrownBy(() -> FORMAT.read(text, "A note"))
                .isInstanceOf(NeedsAttentionException.class)
                .hasMessageStartingWith("A note was edited, or written by a later release.\n")
                .hasNoCause();
    }
}

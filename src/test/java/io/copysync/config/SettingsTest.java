package io.copysync.config;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.SettingsException;
import io.copysync.testing.Cli;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest {
    private static final String YAML =
            "name: shop\n\nsource:\n  url: postgres://u:${SECRET}@db/shop\ntables.exclude: [a, 'größe*']\n";

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({"UTF-8, false, false", "UTF-8, true, true", "UTF-16LE, true, true", "UTF-16BE, true, false"})
    void aFileReadsTheSameHoweverItWasSaved(String charset, boolean bom, boolean crlf) throws IOException {
        String text = (bom ? "\uFEFF" : "") + (crlf ? YAML.replace("\n", "\r\n") : YAML);
        Path file = Files.write(folder.resolve("c.yaml"), text.getBytes(Charset.forName(charset)));
        Settings settings = Settings.of(SettingsFile.read(file, Map.of("SECRET", "p@$1")));
        assertThat(settings.get(Keys.NAME)).isEqualTo("shop");
        assertThat(settings.get(Keys.SOURCE_URL).password()).isEqualTo("p@$1");
        assertThat(settings.get(Keys.EXCLUDE)).containsExactly("a", "größe*");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            name: a\\nbatch:\\n  max-row: 5 | line 3: There is no setting 'batch.max-row'. Did you mean 'batch.max-rows'?
            batch.max-rows: many | batch.max-rows must be a whole number
            name: a\\nname: b | line 2: name is set twice
            source.url: ${UNSET} | UNSET is not set
            source:\\n\\turl: postgresql://u:hunter2@h/d | not valid YAML
            source.url: postgresql://u:hunter2/x@h/d | source.url must be a URL
            source.url: mongodb+srv://u:hunter2@h/d | source.url is a URL of the kind 'mongodb+srv'
            source.url: jdbc:oracle:thin:u/hunter2@h | source.debezium.connector.class
            target.url: greenplum://u:hunter2@h/d | Write postgresql://, also for Greenplum
            tables.include: *all | line 1: a plain value must stand here
            """)
    void aMistakeIsNamedWithoutThePassword(String yaml, String message) throws IOException {
        Path file = Files.writeString(folder.resolve("c.yaml"), yaml.translateEscapes());
        assertThatThrownBy(() -> SettingsFile.read(file, Map.of()))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining(message)
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "column.card.mask:",
                "column.card.mask: ~",
                "column:\n  card:\n    mask:\n  mail.mask: hash",
                "table.users.where: ''",
                "table.users.where: ${UNSET:- }",
                "table.users.exclude-columns: []",
                "table.users.include-columns: ','",
                "tables.exclude: ${UNSET:-}",
                "tables.exclude: ['${UNSET:-}']"
            })
    void anEmptyRuleIsRefused(String yaml) throws IOException {
        Path file = Files.writeString(folder.resolve("c.yaml"), yaml);
        assertThatThrownBy(() -> SettingsFile.read(file, Map.of()))
                .isInstanceOf(SettingsException.class)
                .hasMessageContaining("would hide nothing");
    }

    @Test
    void theMaskNullNeedsNoQuotes() throws IOException {
        Path file = Files.writeString(folder.resolve("c.yaml"), "column.card.mask: null");
        assertThat(SettingsFile.read(file, Map.of())).containsExactly(Map.entry("column.card.mask", "null"));
    }

    @Test
    void everyRuleForATableOrColumnDeclaresWhatItAffects() {
        assertThat(Keys.all())
                .filteredOn(setting -> setting.key().matches("(schema|table|column|type)\\..*"))
                .filteredOn(setting -> setting.affects() == Affects.NOTHING)
                .containsExactly(Keys.TABLE_KEY);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "postgres://u:a%2Fb+c@h:5/d?sslmode=require",
                "jdbc:postgresql://h:5/d?user=u&password=a%2Fb+c&sslmode=require"
            })
    void psqlAndJdbcUrlsMeanTheSame(String text) {
        ServerUrl url = ServerUrl.parse(text);
        assertThat(url).isEqualTo(new ServerUrl("postgresql", "h:5", "d", "u", "a/b+c", Map.of("sslmode", "require")));
        assertThat(url).hasToString("postgresql://u@h:5/d");
    }

    @Test
    void aMisplacedUrlIsEchoedWithoutItsPassword() {
        Cli.Result result = Cli.run("run", "postgresql://u:hunter2@127.0.0.1/d").assertExit(2);
        assertThat(result.err()).contains("u:***@").doesNotContain("hunter2");
    }

    @Test
    void theSampleFileIsValidWithAllItsSettingsSwitchedOn() throws IOException {
        String sample = Files.readString(Path.of("config/copysync.yaml")).replaceAll("(?m)^( *)#(?! )", "$1");
        Map<String, String> values = SettingsFile.read(Files.writeString(folder.resolve("c.yaml"), sample), Map.of());
        assertThat(values).containsKeys("source.url", "target.url", "table.public.users.exclude-columns");
    }

    /** On a difference, the right text is left in {@code target/settings.md}. */
    @Test
    void theManualListsEverySettingAsDeclared() throws IOException {
        String rows = Keys.all().stream()
                .map(setting -> "| `%s` | %s | %s | %s |\n"
                        .formatted(
                                setting.key(),
                                setting.type().expected(),
                                setting.fallback() == null || setting.fallback().isEmpty()
                                        ? ""
                                        : "`" + setting.fallback() + "`",
                                setting.help().replace("*", "\\*").replace("|", "\\|")))
                .sorted()
                .collect(joining());
        String manual = Files.readString(Path.of("docs/settings.md"));
        String head = "| Key | Value | Default | Meaning |\n|---|---|---|---|\n";
        String expected = manual.substring(0, manual.indexOf(head)) + head + rows;
        Files.writeString(Path.of("target/settings.md"), expected);
        assertThat(manual).isEqualTo(expected);
    }
}

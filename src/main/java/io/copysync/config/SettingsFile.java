package io.copysync.config;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.yaml.YAMLFactory;
import com.fasterxml.jackson.dataformat.yaml.YAMLParser;
import io.copysync.SettingsException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads a YAML file into dotted keys and their text, with {@code ${NAME}} taken from the environment. */
public final class SettingsFile {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)(?::-([^}]*))?}");

    private final Path file;
    private final Map<String, String> environment;
    private final Map<String, String> values = new LinkedHashMap<>();

    private SettingsFile(Path file, Map<String, String> environment) {
        this.file = file;
        this.environment = environment;
    }

    public static Map<String, String> read(Path file, Map<String, String> environment) {
        SettingsFile reader = new SettingsFile(file, environment);
        try (YAMLParser yaml = new YAMLFactory().createParser(new UnicodeReader(Files.newInputStream(file)))) {
            while (yaml.nextToken() != null) {
                reader.readValue(yaml, "");
            }
        } catch (JacksonException e) {
            // The parser's message quotes the line, which may hold a password. Its other lines give the cause.
            String cause = e.getOriginalMessage()
                    .lines()
                    .filter(line -> !line.startsWith(" "))
                    .collect(joining(": "));
            String place = e.getLocation() == null
                    ? ""
                    : ", near line " + e.getLocation().getLineNr();
            throw new SettingsException(file + place + ": not valid YAML in UTF-8 (" + cause + ").");
        } catch (NoSuchFileException e) {
            throw new SettingsException("The settings file " + file + " does not exist. Check the path after -c.");
        } catch (IOException e) {
            throw new SettingsException("Cannot read the settings file " + file + ": " + e.getMessage());
        }
        return reader.values;
    }

    private void readValue(YAMLParser yaml, String key) throws IOException {
        JsonToken token = yaml.currentToken();
        if (token == JsonToken.START_OBJECT) {
            while (yaml.nextToken() == JsonToken.FIELD_NAME) {
                String name = yaml.currentName();
                yaml.nextToken();
                readValue(yaml, key.isEmpty() ? name : key + "." + name);
            }
        } else if (token == JsonToken.START_ARRAY) {
            StringJoiner items = new StringJoiner(",");
            int count = 0;
            for (; yaml.nextToken() != JsonToken.END_ARRAY; count++) {
                items.add(text(yaml));
            }
            // An empty list is how YAML says that no table is excluded.
            if (count > 0 || !key.equalsIgnoreCase(Keys.EXCLUDE.key())) {
                put(yaml, key, items.toString());
            }
        } else if (token != JsonToken.VALUE_NULL && !yaml.getText().isEmpty()) {
            put(yaml, key, text(yaml));
        } else if (Settings.declaration(key)
                .filter(PrivacyKeys.hiding()::contains)
                .isPresent()) {
            // A rule is never passed over. YAML takes the mask null for no value, and any other empty rule is refused.
            boolean isMask = PrivacyKeys.MASK.match(key).isPresent();
            put(yaml, key, isMask && yaml.getText().equalsIgnoreCase("null") ? "null" : "");
        }
    }

    private String text(YAMLParser yaml) throws IOException {
        if (yaml.currentToken().isStructStart() || yaml.isCurrentAlias()) {
            throw mistake(yaml, "a plain value must stand here. Put quotes around one that starts with *.");
        }
        return VARIABLE.matcher(yaml.getText()).replaceAll(variable -> {
            String value = environment.getOrDefault(variable.group(1), variable.group(2));
            if (value == null) {
                throw mistake(yaml, "the environment variable " + variable.group(1) + " is not set. Export it.");
            }
            return Matcher.quoteReplacement(value);
        });
    }

    private void put(JsonParser yaml, String key, String value) {
        if (key.isEmpty()) {
            throw mistake(yaml, "expected 'key: value', with a space after the colon.");
        }
        if (values.put(key, value) != null) {
            throw mistake(yaml, key + " is set twice. Remove one.");
        }
        try {
            Settings.of(Map.of(key, value));
        } catch (SettingsException e) {
            throw mistake(yaml, String.valueOf(e.getMessage()));
        }
    }

    private SettingsException mistake(JsonParser yaml, String text) {
        return new SettingsException(
                file + ", line " + yaml.currentTokenLocation().getLineNr() + ": " + text);
    }
}

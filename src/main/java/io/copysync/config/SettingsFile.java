package io.copysync.config;

import io.copysync.SettingsException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.MappingEndEvent;
import org.yaml.snakeyaml.events.MappingStartEvent;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.events.SequenceEndEvent;
import org.yaml.snakeyaml.events.SequenceStartEvent;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads a YAML file into dotted keys and their text, with {@code ${NAME}} taken from the environment. */
public final class SettingsFile {
    private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)(?::-([^}]*))?}");

    private final Path file;
    private final Map<String, String> environment;
    private final Iterator<Event> events;
    private final Map<String, String> values = new LinkedHashMap<>();
    private int line = 1;

    private SettingsFile(Path file, Map<String, String> environment) throws IOException {
        this.file = file;
        this.environment = environment;
        // Jackson's YAML module would have to match the version of Jackson that a host such as Spark brings.
        this.events = new Yaml()
                .parse(new UnicodeReader(new ByteArrayInputStream(Files.readAllBytes(file))))
                .iterator();
    }

    public static Map<String, String> read(Path file, Map<String, String> environment) {
        try {
            return new SettingsFile(file, environment).readDocuments();
        } catch (MarkedYAMLException e) {
            // The parser's whole message quotes the line, which may hold a password.
            String cause = (e.getContext() == null ? "" : e.getContext() + ": ") + e.getProblem();
            throw new SettingsException(file + ", near line "
                    + (e.getProblemMark().getLine() + 1) + ": not valid YAML in UTF-8 (" + cause + ").");
        } catch (YAMLException e) {
            throw new SettingsException(file + ": not valid YAML in UTF-8 (" + e.getMessage() + ").");
        } catch (NoSuchFileException e) {
            throw new SettingsException("The settings file " + file + " does not exist. Check the path after -c.");
        } catch (IOException e) {
            throw new SettingsException("Cannot read the settings file " + file + ": " + e.getMessage());
        }
    }

    private Map<String, String> readDocuments() {
        while (events.hasNext()) {
            if (next() instanceof NodeEvent root) {
                readValue(root, "");
            }
        }
        return values;
    }

    private void readValue(Event value, String key) {
        if (value instanceof MappingStartEvent) {
            for (Event name = next(); !(name instanceof MappingEndEvent); name = next()) {
                String part = scalar(name).getValue();
                readValue(next(), key.isEmpty() ? part : key + "." + part);
            }
        } else if (value instanceof SequenceStartEvent) {
            List<String> items = new ArrayList<>();
            for (Event item = next(); !(item instanceof SequenceEndEvent); item = next()) {
                items.add(text(item));
            }
            // An empty list is how YAML says that no table is excluded.
            if (!items.isEmpty() || !key.equalsIgnoreCase(Keys.EXCLUDE.key())) {
                put(key, String.join(",", items));
            }
        } else if (!isEmpty(scalar(value))) {
            put(key, text(value));
        } else if (Settings.declaration(key)
                .filter(PrivacyKeys.hiding()::contains)
                .isPresent()) {
            // A rule is never passed over. YAML takes the mask null for no value, and any other empty rule is refused.
            boolean isMask = PrivacyKeys.MASK.match(key).isPresent();
            put(key, isMask && scalar(value).getValue().equalsIgnoreCase("null") ? "null" : "");
        }
    }

    private Event next() {
        Event event = events.next();
        line = event.getStartMark().getLine() + 1;
        return event;
    }

    private ScalarEvent scalar(Event event) {
        if (event instanceof ScalarEvent scalar) {
            return scalar;
        }
        throw mistake("a plain value must stand here. Put quotes around one that starts with *.");
    }

    private static boolean isEmpty(ScalarEvent scalar) {
        return scalar.getValue().isEmpty()
                || Tag.NULL.getValue().equals(scalar.getTag())
                || (scalar.getImplicit().canOmitTagInPlainScalar()
                        && scalar.getValue().matches("~|null|Null|NULL"));
    }

    private String text(Event event) {
        return VARIABLE.matcher(scalar(event).getValue()).replaceAll(variable -> {
            String value = environment.getOrDefault(variable.group(1), variable.group(2));
            if (value == null) {
                throw mistake("the environment variable " + variable.group(1) + " is not set. Export it.");
            }
            return Matcher.quoteReplacement(value);
        });
    }

    private void put(String key, String value) {
        if (key.isEmpty()) {
            throw mistake("expected 'key: value', with a space after the colon.");
        }
        if (values.put(key, value) != null) {
            throw mistake(key + " is set twice. Remove one.");
        }
        try {
            Settings.of(Map.of(key, value));
        } catch (SettingsException e) {
            throw mistake(String.valueOf(e.getMessage()));
        }
    }

    private SettingsException mistake(String text) {
        return new SettingsException(file + ", line " + line + ": " + text);
    }
}

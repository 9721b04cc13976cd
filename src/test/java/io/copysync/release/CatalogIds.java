package io.copysync.release;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Database;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;

/** The numbers by which stored state refers to a PostgreSQL source: its system identifier, OIDs and catalog xmins. */
final class CatalogIds {
    private static final String QUERY = """
            WITH relation AS (SELECT oid FROM pg_class WHERE relnamespace::regnamespace::text ~ '^(public|shop_.*)$')
            SELECT 'system', system_identifier::text FROM pg_control_system()
            UNION ALL SELECT 'database', oid::text FROM pg_database WHERE datname = current_database()
            UNION ALL SELECT 'relation ' || oid::regclass, oid::text FROM relation
            UNION ALL SELECT 'xmin of column ' || attrelid::regclass || '.' || attname, a.xmin::text
              FROM pg_attribute a JOIN relation r ON r.oid = attrelid WHERE attnum > 0
            UNION ALL SELECT 'xmin of partition ' || inhrelid::regclass, xmin::text FROM pg_inherits
            UNION ALL SELECT 'type ' || typname, oid::text FROM pg_type WHERE typnamespace = 'public'::regnamespace
            UNION ALL SELECT 'label ' || enumlabel, oid::text FROM pg_enum
            UNION ALL SELECT 'xmin of publication', xmin::text FROM pg_publication
            UNION ALL SELECT 'published ' || prrelid::regclass, oid::text FROM pg_publication_rel
            ORDER BY 1""";

    private static final Pattern LSN_OR_NUMBER = Pattern.compile("\\b(0/[0-9A-F]+)\\b|\\b\\d+\\b");

    private CatalogIds() {}

    /** One line per number, as {@code what it stands for|number}. */
    static List<String> read(Database source) {
        return source.rows(QUERY);
    }

    /** Replaces the captured numbers in a text with this source's, and each LSN with what {@code positions} gives. */
    static UnaryOperator<String> binding(String captured, Database source, UnaryOperator<String> positions) {
        Map<String, String> numbers = translation(captured, source);
        return text -> LSN_OR_NUMBER
                .matcher(text)
                .replaceAll(found -> found.group(1) != null
                        ? positions.apply(found.group())
                        : numbers.getOrDefault(found.group(), found.group()));
    }

    /** Maps each captured number to the number that stands for the same object in a source built the same way. */
    private static Map<String, String> translation(String captured, Database source) {
        Map<String, String> present = new HashMap<>();
        read(source).stream().map(line -> line.split("\\|")).forEach(id -> present.put(id[0], id[1]));
        Map<String, String> translation = new HashMap<>();
        captured.lines().map(line -> line.split("\\|")).forEach(id -> {
            assertThat(present).containsKey(id[0]);
            assertThat(translation.computeIfAbsent(id[1], number -> present.get(id[0])))
                    .as(id[0])
                    .isEqualTo(present.get(id[0]));
        });
        return translation;
    }
}

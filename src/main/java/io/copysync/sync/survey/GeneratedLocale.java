package io.copysync.sync.survey;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.event.Column;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.shape.TablePlan;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.TargetTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Refuses a generated column to which the target's locale could give other values than the source's does. The log does not
 * carry such a column, so the target computes it.
 */
public final class GeneratedLocale {
    private static final String NAME = """
            SELECT concat_ws(', ', pg_encoding_to_char(encoding), datcollate, nullif(datctype, datcollate),
              row_to_json(d) ->> 'datlocale', row_to_json(d) ->> 'daticulocale', row_to_json(d) ->> 'daticurules')
            FROM pg_database d WHERE datname = current_database()""";

    /** Digests what a locale does with Latin, Greek and Cyrillic. In another encoding, only an equal name will do. */
    private static final String BEHAVIOUR = """
            SELECT CASE WHEN current_setting('server_encoding') = 'UTF8' THEN
              (SELECT md5(%s) FROM (SELECT n, chr(n) AS c FROM generate_series(32, 1327) AS n) AS sample) ELSE (%s) END""";

    /**
     * Names the calls of a column's expression that can see the database's locale: those under the default collation, whose
     * OID is 100, text search, and a user's functions in SQL or the like that get no other collation.
     */
    private static final String CALLS = """
            SELECT CASE WHEN p.oid < 16384 THEN proname::text ELSE '' END
            FROM pg_attribute JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
            CROSS JOIN regexp_matches(adbin::text, '[{][^{}]*:inputcollids? [^:]*', 'g') AS node
            LEFT JOIN pg_proc p ON p.oid = substring(node[1] FROM ':o?p?funcid ([0-9]+)')::oid
            WHERE attrelid = to_regclass(?) AND attname = ?::name
              AND (node[1] ~ ':inputcollids? (.* )?100[ )]' OR p.oid < 16384 AND proname ~ 'to_tsvector|tsquery|jsonb_path'
                OR p.oid >= 16384 AND node[1] ~ ':inputcollid 0' AND prolang NOT IN (SELECT oid FROM pg_language WHERE lanname IN ('c', 'internal')))""";

    /** Built-in functions, and those behind operators, that take text and ignore the locale. */
    private static final Pattern NEUTRAL = Pattern.compile("""
            (text|bpchar)(|cat|eq|ne|len|n?like)|textanycat|anytextcat|varchar|(char_|character_|octet_|bit_|array_)?length\
            |substr|[blr]trim|left|right|[lr]pad|replace|translate|overlay|repeat|reverse|split_part|strpos|position|starts_with\
            |ascii|md5|decode|normalize|cardinality|string_to_array|array_(cat|append|prepend|remove)|timezone|date_(part|trunc)\
            |extract|setweight|jsonb?_(object_field|extract_path|exists|delete|set).*""");

    private static final Pattern BY_LETTERS = Pattern.compile(
            "lower|upper|initcap|casefold|substring|regexp_.*|(text|bpchar)(icn?like|(ic)?regex(eq|ne))");

    /** What a locale decides, with the expression that shows it for the sample's characters {@code c}. */
    private enum Aspect {
        LETTERS(
                "string_agg(concat(lower(c), upper(c), initcap('a' || c || 'b'), c ~ '[[:alnum:]]', c ~ '[[:space:]]'), '' ORDER BY n)"),
        WORDS("string_agg(to_tsvector('simple', 'a' || c || 'b')::text, '' ORDER BY n)"),
        ORDER("string_agg(c, '' ORDER BY 'a' || c || 'b', n)");

        private final String probe;

        Aspect(String probe) {
            this.probe = probe;
        }
    }

    private record Generated(TableName source, String sourceColumn, TableName target, Column column) {}

    private final TargetSession session;
    private final Set<Generated> admitted = new HashSet<>();

    public GeneratedLocale(TargetSession session) {
        this.session = session;
    }

    /** Asks the servers only about columns that it has not let through before. */
    public void admit(List<TablePlan> plans) {
        ServerUrl url = session.settings().find(Keys.SOURCE_URL).orElse(null);
        List<Generated> columns = plans.stream()
                .flatMap(plan -> generated(plan).stream())
                .filter(column -> !admitted.contains(column))
                .toList();
        if (url == null || !url.isPostgres() || columns.isEmpty()) {
            return;
        }
        try (Connection source = Connections.open(url)) {
            session.run("Cannot compare the locales of the source and the target", () -> check(source, columns));
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot connect to the source " + url, e);
        }
        admitted.addAll(columns);
    }

    private void check(Connection source, List<Generated> columns) throws SQLException {
        String sourceLocale = Sql.text(source, NAME);
        String targetLocale = Sql.text(session.connection(), NAME);
        if (sourceLocale.equals(targetLocale)) {
            return;
        }
        Set<Aspect> differing = EnumSet.noneOf(Aspect.class);
        for (Aspect aspect : Aspect.values()) {
            String query = BEHAVIOUR.formatted(aspect.probe, NAME);
            if (!Sql.text(source, query).equals(Sql.text(session.connection(), query))) {
                differing.add(aspect);
            }
        }
        for (Generated each : columns) {
            // A column that the user has made with a collation of its own does not depend on the target's locale.
            boolean exists = session.table(each.target)
                    .map(table -> table.attributes().get(each.column.name()))
                    .filter(TargetTable.Attribute::generated)
                    .isPresent();
            if (dependsOn(differing, source, each.source, each.sourceColumn)
                    && (!exists || dependsOn(differing, session.connection(), each.target, each.column.name()))) {
                throw new NeedsAttentionException(
                        """
                        %s.%s is generated, and the target could compute other values for it: its locale is (%s), and the source's is (%s).
                        Create the target's database with the source's locale. Or create the table there yourself, with a COLLATE \
                        clause like the source's locale on the columns that this one reads.
                        Or leave it out:  --set table.%1$s.exclude-columns=%2$s""".formatted(each.source, each.sourceColumn, targetLocale, sourceLocale));
            }
        }
    }

    /** A call that is not known counts as depending on every aspect. */
    private static boolean dependsOn(Set<Aspect> aspects, Connection connection, TableName table, String column)
            throws SQLException {
        return Sql.strings(connection, CALLS, Sql.quote(table), column).stream()
                .filter(call -> !NEUTRAL.matcher(call).matches())
                .anyMatch(call -> BY_LETTERS.matcher(call).matches()
                        ? aspects.contains(Aspect.LETTERS)
                        : call.matches(".*(tsvector|tsquery)") ? aspects.contains(Aspect.WORDS) : !aspects.isEmpty());
    }

    /** A generated column may be renamed, but keeps its expression. */
    private static List<Generated> generated(TablePlan plan) {
        return plan.target().columns().stream()
                .filter(column -> column.generation() != null)
                .flatMap(column -> plan.source().columns().stream()
                        .filter(original -> Objects.equals(original.generation(), column.generation()))
                        .sorted(Comparator.comparing(
                                original -> !original.name().equals(column.name())))
                        .limit(1)
                        .map(original -> new Generated(
                                plan.source().name(),
                                original.name(),
                                plan.target().name(),
                                column)))
                .toList();
    }
}

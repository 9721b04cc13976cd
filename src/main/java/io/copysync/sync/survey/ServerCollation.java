package io.copysync.sync.survey;

import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Optional;
import java.util.Set;

/**
 * A collation of one server. The default one stands for the database's locale.
 *
 * @param name qualified, as in SQL
 * @param definition its locale and options, for people to read
 */
record ServerCollation(Connection server, String name, String definition, boolean deterministic) {
    /** Several of these columns are missing in some releases. */
    private static final String QUERY = """
            SELECT CASE WHEN c.oid = 100
                THEN concat_ws(', ', pg_encoding_to_char(d.encoding), datcollate, nullif(datctype, datcollate),
                  db ->> 'datlocale', db ->> 'daticulocale', db ->> 'daticurules')
                ELSE concat_ws(', ', CASE own ->> 'collprovider' WHEN 'i' THEN 'ICU' END, collcollate, nullif(collctype, collcollate),
                  own ->> 'colllocale', own ->> 'colliculocale', own ->> 'collicurules',
                  CASE own ->> 'collisdeterministic' WHEN 'false' THEN 'not deterministic' END) END,
              (own ->> 'collisdeterministic') IS DISTINCT FROM 'false'
            FROM pg_collation c JOIN pg_namespace n ON n.oid = collnamespace, row_to_json(c) AS own, pg_database d, row_to_json(d) AS db
            WHERE format('%I.%I', nspname, collname) = ? AND collencoding IN (-1, d.encoding) AND datname = current_database()""";

    /** Digests what is done with Latin, Greek, Cyrillic and a number of two digits. It is null in another encoding. */
    private static final String BEHAVIOUR = """
            SELECT CASE WHEN current_setting('server_encoding') = 'UTF8' THEN (SELECT md5(string_agg(result, ' ' ORDER BY n)) FROM (
              SELECT n, (%s)::text COLLATE "C" AS result FROM (
                SELECT n, CASE n WHEN 31 THEN '10' ELSE chr(n) END COLLATE %s AS c FROM generate_series(31, 1327) AS n WHERE %s) AS sample) AS results) END""";

    /**
     * PostgreSQL 16 and later respell an ICU locale, so one that was created from the source's definition may look different. The
     * releases of ICU differ in rare characters, which is let through for it as it is for equal definitions.
     */
    private static final String COMMON_CHARACTERS =
            "n IN (31, 32, 45) OR chr(n) COLLATE \"C\" ~ '[0-9A-Za-z]' OR n BETWEEN 192 AND 383 OR n BETWEEN 945 AND 969 OR n BETWEEN 1040 AND 1103";

    /** What a collation decides, with the expression that shows it for the sample's characters {@code c}. */
    enum Aspect {
        CASE("concat(lower(c), upper(c), initcap('a' || c || 'b'))"),
        CLASSES("concat(c ~ '[[:alnum:]]', c ~ '[[:space:]]')"),
        WORDS("to_tsvector('simple', 'a' || c || 'b')"),
        ORDER("rank() OVER (ORDER BY 'a' || c || 'b')");

        private final String probe;

        Aspect(String probe) {
            this.probe = probe;
        }
    }

    static Optional<ServerCollation> find(Connection server, String name) throws SQLException {
        return Sql.list(
                        server,
                        QUERY,
                        row -> new ServerCollation(server, name, row.getString(1), row.getBoolean(2)),
                        name)
                .stream()
                .findFirst();
    }

    /** Definitions alone do not tell, since a locale has several spellings, and a server may rewrite the one that it is given. */
    boolean behavesLike(ServerCollation other, Set<Aspect> aspects) throws SQLException {
        if (definition.equals(other.definition)) {
            return true;
        }
        if (deterministic && other.deterministic) {
            for (Aspect aspect : aspects) {
                if (!agrees(other, aspect)) {
                    return false;
                }
            }
            return true;
        }
        // Such a collation also decides what is equal, and takes no regular expressions.
        return agrees(other, Aspect.ORDER) && agrees(other, Aspect.CASE);
    }

    private boolean agrees(ServerCollation other, Aspect aspect) throws SQLException {
        String sample = definition.startsWith("ICU") && other.definition.startsWith("ICU") ? COMMON_CHARACTERS : "true";
        String own = Sql.text(server, BEHAVIOUR.formatted(aspect.probe, name, sample));
        return own != null && own.equals(Sql.text(other.server, BEHAVIOUR.formatted(aspect.probe, other.name, sample)));
    }
}

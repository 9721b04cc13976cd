package io.copysync.postgres;

/**
 * Describes text search configurations and dictionaries in the same terms for source and target. Built-in ones count too,
 * since they can be altered. Each has a name that tells it from a type, and a body that decides what it computes.
 */
public final class TextSearchSql {
    /** What all such names start with. */
    public static final String PREFIX = "TEXT SEARCH ";

    /** A subquery of all configurations. A body is the SQL that gives a configuration its dictionaries. */
    public static final String CONFIGURATIONS = """
            (SELECT c.tableoid AS catalog, c.oid AS id, c.cfgnamespace AS schema_id, name,
              format('ALTER %s DROP MAPPING IF EXISTS FOR %s; ', name,
                  (SELECT string_agg(quote_ident(alias), ', ') FROM ts_token_type(c.cfgparser)))
                || array_to_string(ARRAY(
                  SELECT format('ALTER %s ADD MAPPING FOR %s WITH %s;', name, string_agg(quote_ident(alias), ', ' ORDER BY tokid), list)
                  FROM (SELECT maptokentype, string_agg(mapdict::regdictionary::text, ', ' ORDER BY mapseqno) AS list
                    FROM pg_ts_config_map WHERE mapcfg = c.oid GROUP BY 1) AS lists
                  JOIN ts_token_type(c.cfgparser) ON tokid = maptokentype GROUP BY list ORDER BY min(tokid)), ' ') AS body
            FROM pg_ts_config c, concat('TEXT SEARCH CONFIGURATION ', c.oid::regconfig) AS name)""";

    /**
     * A subquery of all dictionaries. A body is the options of {@code CREATE}. Numbers are quoted, as PostgreSQL stored them
     * up to version 12.
     */
    public static final String DICTIONARIES = """
            (SELECT d.tableoid AS catalog, d.oid AS id, d.dictnamespace AS schema_id,
              'TEXT SEARCH DICTIONARY ' || d.oid::regdictionary AS name,
              concat_ws(', ', format('TEMPLATE = %I.%I', n.nspname, t.tmplname),
                regexp_replace(d.dictinitoption, ' = ([0-9.]+)', ' = ''\\1''', 'g')) AS body
            FROM pg_ts_dict d JOIN pg_ts_template t ON t.oid = d.dicttemplate JOIN pg_namespace n ON n.oid = t.tmplnamespace)""";

    private TextSearchSql() {}
}

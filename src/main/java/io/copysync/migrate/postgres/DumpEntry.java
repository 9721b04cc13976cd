package io.copysync.migrate.postgres;

import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.postgres.Sql;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One entry of a dump's table of contents, with its SQL.
 *
 * @param catalog the OID of the source's catalog that holds the object; 0 for a comment, a grant and the like
 * @param type such as TABLE or FK CONSTRAINT
 * @param name its tag, after its schema if it has one
 * @param storage sets the tablespace and access method under which the SQL is to run
 */
record DumpEntry(
        int number,
        long catalog,
        long oid,
        String type,
        String name,
        List<Integer> dependencies,
        String storage,
        String sql) {
    private static final Pattern LISTED = Pattern.compile("(?m)^(\\d+); (\\d+) (\\d+) ");
    private static final Pattern HEADER = Pattern.compile(
            "(?md)^--\n-- TOC entry (\\d+) \\(class (\\d+) OID (\\d+)\\)\n(?:-- Dependencies:([ \\d]*)\n)?"
                    + "-- Name: (.*); Type: ([A-Z ]+); Schema: (.*); Owner: .*\n(?:-- Data Pos: \\d+\n)?--\n");
    private static final Pattern OWNERSHIP = Pattern.compile("ALTER .* OWNER TO .*;");
    private static final String INHERITED_NOT_NULL = "\n    NOT NULL (?:\"[^\"]*+\"|[^\" ,\n])++";
    private static final Pattern LAST_SETTING =
            Pattern.compile("(?:^|\n)SET (default_tablespace|default_table_access_method) = ([^\n]*);\\z");

    /**
     * Cuts the script of {@code pg_restore --verbose} into its entries. A function's body or a comment may hold any text,
     * so only headers that {@code pg_restore --list} confirms count.
     */
    static List<DumpEntry> parse(String list, String script) {
        Set<String> listed =
                LISTED.matcher(list).results().map(DumpEntry::address).collect(toSet());
        List<MatchResult> headers = HEADER.matcher(script)
                .results()
                .filter(header -> listed.contains(address(header)))
                .toList();
        int end = script.lastIndexOf("\n-- Completed on ");
        if (end < 0 || headers.stream().map(DumpEntry::address).distinct().count() != headers.size()) {
            throw new NeedsAttentionException("The script that pg_restore prints is not in a form that copysync knows."
                    + "\nUse the client programs of PostgreSQL 13 to 18:  --set source.pg-bin=FOLDER");
        }
        Map<String, String> settings = new TreeMap<>();
        cutSettings(script.substring(0, headers.isEmpty() ? 0 : headers.get(0).start()), settings);
        List<DumpEntry> entries = new ArrayList<>();
        for (int i = 0; i < headers.size(); i++) {
            MatchResult header = headers.get(i);
            String storage = storage(settings);
            String text = script.substring(
                    header.end(), i + 1 < headers.size() ? headers.get(i + 1).start() : end);
            entries.add(new DumpEntry(
                    Integer.parseInt(header.group(1)),
                    Long.parseLong(header.group(2)),
                    Long.parseLong(header.group(3)),
                    header.group(6),
                    (header.group(7).equals("-") ? "" : header.group(7) + ".") + header.group(5),
                    Pattern.compile("\\d+")
                            .matcher(Objects.toString(header.group(4), ""))
                            .results()
                            .map(number -> Integer.valueOf(number.group()))
                            .toList(),
                    storage,
                    cutSettings(text, settings)));
        }
        return entries;
    }

    /**
     * pg_dump breaks a circle of dependencies with a view of NULLs, which a later entry replaces. This puts the real view in
     * the placeholder's place, and leaves that later entry out.
     *
     * @param chosen tells by the later entry whether to do so
     */
    static List<DumpEntry> withRealViews(List<DumpEntry> dump, Predicate<DumpEntry> chosen) {
        Map<String, DumpEntry> real = new HashMap<>();
        dump.stream().filter(chosen).forEach(entry -> entry.replacedView().ifPresent(view -> real.put(view, entry)));
        List<DumpEntry> entries = new ArrayList<>();
        for (DumpEntry entry : dump) {
            DumpEntry later = entry.type.equals("VIEW") ? real.get(entry.name) : null;
            if (later != null) {
                String sql = "CREATE" + later.sql.substring("CREATE OR REPLACE".length())
                        + entry.sql.substring(entry.definition().length());
                entries.add(entry.withSql(sql));
            } else if (entry.replacedView().filter(real::containsKey).isEmpty()) {
                entries.add(entry);
            }
        }
        return entries;
    }

    /** The name of the view whose placeholder this entry replaces. */
    Optional<String> replacedView() {
        return type.equals("RULE") && sql.startsWith("CREATE OR REPLACE VIEW ")
                ? Optional.of(name.substring(0, name.lastIndexOf(' ')))
                : Optional.empty();
    }

    boolean isTable() {
        return type.equals("TABLE") || type.equals("FOREIGN TABLE");
    }

    boolean isHeir() {
        return isTable() && sql.contains("\nINHERITS (");
    }

    /** The statement that gives the object its owner; empty if there is none. */
    String ownership() {
        String last = sql.substring(sql.lastIndexOf('\n') + 1);
        return OWNERSHIP.matcher(last).matches() ? last : "";
    }

    /** The SQL without the {@link #ownership}. */
    String definition() {
        return sql.substring(0, sql.length() - ownership().length()).stripTrailing();
    }

    /** This entry, which gives its object no owner if that is the schema {@code public}. */
    DumpEntry withoutOwnerOfPublic() {
        return type.equals("SCHEMA") && name.equals("public") ? withSql(definition()) : this;
    }

    /**
     * This entry without the {@code NOT NULL} of inherited columns, which pg_dump 18 writes in a form that only a server of its
     * version takes. The {@link Inventory} lists each of them as an object.
     */
    DumpEntry withoutInheritedNotNulls() {
        return isHeir()
                ? withSql(sql.replaceAll("," + INHERITED_NOT_NULL + "(?=,?\n)", "")
                        .replaceFirst("(?<=\\()" + INHERITED_NOT_NULL + ",?(?=\n)", ""))
                : this;
    }

    private DumpEntry withSql(String other) {
        return new DumpEntry(number, catalog, oid, type, name, dependencies, storage, other);
    }

    boolean isSyncsPublication(Settings settings) {
        String publication =
                Pattern.quote(settings.find(Keys.SOURCE_PUBLICATION).orElse(settings.get(Keys.NAME)));
        return sql.contains(" PUBLICATION ")
                && Pattern.compile("(CREATE|ALTER|COMMENT ON) PUBLICATION \"?" + publication + "\"? ")
                        .matcher(sql)
                        .lookingAt();
    }

    /** Its id, if the {@link Inventory} does not list it. */
    String unlistedId() {
        return switch (type) {
            case "ACL" -> "grants on " + name;
            case "COMMENT" -> "comment on " + name;
            // Several roles can have default privileges under one name.
            case "DEFAULT ACL" -> sql.replaceFirst("(?s)^ALTER (.*?) (GRANT|REVOKE) .*? (ON \\S+).*", "$1 $3");
            default -> type.toLowerCase(Locale.ROOT) + " " + name;
        };
    }

    /** The settings for an entry are printed before its header, and so at the end of the entry before it. */
    private static String cutSettings(String text, Map<String, String> settings) {
        String rest = text.strip();
        for (Matcher last = LAST_SETTING.matcher(rest); last.find(); last = LAST_SETTING.matcher(rest)) {
            settings.put(last.group(1), last.group(2));
            rest = rest.substring(0, last.start()).strip();
        }
        return rest;
    }

    /** A tablespace that the target lacks yields to its default one. */
    private static String storage(Map<String, String> settings) {
        String tablespace = settings.getOrDefault("default_tablespace", "''");
        String method = settings.getOrDefault("default_table_access_method", "heap");
        return (tablespace.equals("''")
                        ? ""
                        : "SELECT set_config('default_tablespace', spcname, true) FROM pg_tablespace"
                                + " WHERE quote_ident(spcname) = " + Sql.literal(tablespace) + ";\n")
                + (method.equals("heap") ? "" : "SET LOCAL default_table_access_method = " + method + ";\n");
    }

    private static String address(MatchResult match) {
        return match.group(1) + " " + match.group(2) + " " + match.group(3);
    }
}

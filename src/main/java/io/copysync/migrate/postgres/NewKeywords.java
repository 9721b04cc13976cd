package io.copysync.migrate.postgres;

import java.util.regex.Pattern;

/**
 * Bridges the words that have become keywords since PostgreSQL 13. An older server prints a name such as {@code json} without
 * quotes. A newer one quotes it, and may refuse it or take it for something else if it comes without.
 */
public final class NewKeywords {
    private static final String KEYWORD =
            "json(?:_(?:array|arrayagg|exists|object|objectagg|query|scalar|serialize|table|value))?|merge_action|system_user";

    /** Matches such a word in its second group, or else a constant, a function's body, a comment or another name. */
    private static final Pattern TOKEN = Pattern.compile(
            "'[^']*+'|\"[^\"]*+\"|(\\$\\w*+\\$).*?\\1|--[^\n]*+|(" + KEYWORD + ")(?![\\w$])|\\w[\\w$]*+",
            Pattern.DOTALL);

    private static final Pattern ANY = Pattern.compile(KEYWORD);
    private static final Pattern IN_NAME = Pattern.compile("\"(" + KEYWORD + ")\"|\\bpg_catalog\\.(json)\\b");

    private NewKeywords() {}

    /** Respells SQL that a server has printed so that every version reads it alike. A server prints keywords in upper case. */
    public static String quoted(String sql) {
        return ANY.matcher(sql).find()
                ? TOKEN.matcher(sql).replaceAll(token -> token.group(2) == null ? "$0" : "\"$2\"")
                : sql;
    }

    /** Respells an object's name or signature so that it is the same from every version. */
    static String inName(String name) {
        return IN_NAME.matcher(name).replaceAll("$1$2");
    }
}

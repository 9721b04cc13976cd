package io.copysync.shape;

import io.copysync.postgres.Family;
import io.copysync.postgres.Sql;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Turns a type's name as a user writes it into the spelling of {@code format_type}, by which types are compared. */
final class TypeNames {
    private static final String IDENTIFIER = "([\\p{L}_][\\p{L}\\d_$]*|\"(?:[^\"\\x00]|\"\")+\")";
    private static final Pattern QUALIFIED =
            Pattern.compile(IDENTIFIER + "\\." + IDENTIFIER + "(\\([\\w,]+\\))?(\\[])?");
    private static final Pattern BUILT_IN = Pattern.compile(
            "([a-z][a-z\\d ]*?) ?(?:\\( ?(\\d{1,8}) ?(?:, ?(\\d{1,4}) ?)?\\))?( with(?:out)? time zone)? ?(\\[])?");
    private static final int MOST_SECOND_DIGITS = 6;

    /** The keywords that PostgreSQL puts in quotes when it prints a name. */
    private static final Set<String> KEYWORDS = Set.of("""
            all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case
            cast char character check coalesce collate collation column concurrently constraint create cross
            current_catalog current_date current_role current_schema current_time current_timestamp current_user dec
            decimal default deferrable desc distinct do else end except exists extract false fetch float for foreign
            freeze from full grant greatest group grouping having ilike in initially inner inout int integer intersect
            interval into is isnull join json json_array json_arrayagg json_exists json_object json_objectagg json_query
            json_scalar json_serialize json_table json_value lateral leading least left like limit localtime
            localtimestamp merge_action national natural nchar none normalize not notnull null nullif numeric offset on
            only or order out outer overlaps overlay placing position precision primary real references returning right
            row select session_user setof similar smallint some substring symmetric system_user table tablesample then
            time timestamp to trailing treat trim true union unique user using values varchar variadic verbose when where
            window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot
            xmlserialize xmltable""".split("\\s"));

    private TypeNames() {}

    /** Empty unless the text names a built-in type that {@link Family} lists, or a type with its schema. */
    static Optional<String> parse(String text) {
        Matcher qualified = QUALIFIED.matcher(text.strip());
        if (qualified.matches()) {
            String name = qualified(unquote(qualified.group(1)), unquote(qualified.group(2)));
            return Optional.of(name + text.strip().substring(qualified.end(2)))
                    .filter(type -> !type.startsWith("pg_catalog."));
        }
        Matcher parts = BUILT_IN.matcher(text.strip().toLowerCase(Locale.ROOT).replaceAll("\\s+", " "));
        if (!parts.matches()) {
            return Optional.empty();
        }
        return Family.printedName(parts.group(1) + orEmpty(parts, 4))
                .flatMap(name -> modified(name, parts))
                .map(type -> type + orEmpty(parts, 5));
    }

    static String qualified(String schema, String name) {
        return printed(schema) + "." + printed(name);
    }

    private static Optional<String> modified(String base, Matcher parts) {
        boolean fixedLength = base.equals("character") || base.equals("bit");
        if (parts.group(2) == null) {
            return Optional.of(fixedLength ? base + "(1)" : base);
        }
        int size = Integer.parseInt(parts.group(2));
        if (base.equals("numeric")) {
            int scale = parts.group(3) == null ? 0 : Integer.parseInt(parts.group(3));
            return Optional.of("numeric(" + size + "," + scale + ")").filter(type -> size > 0 && scale <= size);
        }
        if (parts.group(3) != null) {
            return Optional.empty();
        }
        if (base.startsWith("time") || base.equals("interval")) {
            return Optional.of(base.replaceFirst("^\\w+", "$0(" + size + ")"))
                    .filter(type -> size <= MOST_SECOND_DIGITS);
        }
        return Optional.of(base + "(" + size + ")")
                .filter(type -> size > 0 && (fixedLength || base.endsWith("varying")));
    }

    private static String printed(String name) {
        return name.matches("[a-z_][a-z\\d_]*") && !KEYWORDS.contains(name) ? name : Sql.quote(name);
    }

    static String unquote(String identifier) {
        return identifier.startsWith("\"")
                ? identifier.substring(1, identifier.length() - 1).replace("\"\"", "\"")
                : identifier.toLowerCase(Locale.ROOT);
    }

    private static String orEmpty(Matcher parts, int group) {
        return parts.group(group) == null ? "" : parts.group(group);
    }
}

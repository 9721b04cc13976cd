package io.copysync.migrate.postgres;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A piece of a dump that is compared by itself: an entry, or its owner, or one column or check of a table.
 *
 * @param name the column's or the constraint's; empty for the other aspects
 */
record DumpPart(DumpEntry entry, Aspect aspect, String name, String text) {
    enum Aspect {
        DEFINITION,
        OWNER,
        COLUMN,
        CHECK
    }

    private static final String NAME = "(\"(?:[^\"]|\"\")++\"|[a-z_][a-z0-9_$]*+)";
    private static final Pattern ELEMENT = Pattern.compile("    (CONSTRAINT )?" + NAME + "(?: .*|,)?", Pattern.DOTALL);

    /** Only PostgreSQL 18 names these constraints, after the names that the table and the column had at the time. */
    private static final Pattern NOT_NULL_NAME = Pattern.compile("CONSTRAINT " + NAME + " (?=NOT NULL)");

    /** Options are stored in the order in which they were last set. */
    private static final Pattern OPTIONS =
            Pattern.compile("(?m)(?<=^WITH \\(| WITH \\(| SET \\()[\\w.]+=[^()\n]*(?=\\))");

    /** From version 14 on, a procedure's signature names the mode IN too. It is in the first line, or in each line of grants. */
    private static final Pattern SIGNATURE =
            Pattern.compile("(?m)^(?:CREATE|ALTER|COMMENT ON|GRANT \\w+ ON|REVOKE [\\w ]+ ON) PROCEDURE .*");

    private static final Pattern MODE_IN = Pattern.compile("(?<=\\(|, )IN ");
    private static final Pattern RANGE = Pattern.compile("CREATE TYPE (.*\\.)(.*) AS RANGE \\(\n");
    private static final String ALL_BUT_MAINTAIN = "SELECT,INSERT,REFERENCES,DELETE,TRIGGER,TRUNCATE,UPDATE";

    /** Cuts a dump into its parts, by a key that is the same in each database. */
    static Map<String, DumpPart> of(List<DumpEntry> dump) {
        Map<String, DumpPart> parts = new LinkedHashMap<>();
        Consumer<DumpPart> add =
                part -> parts.merge(part.key(), part, (first, next) -> first.withText(first.text + "\n" + next.text));
        for (DumpEntry entry : dump) {
            String definition = NewKeywords.quoted(entry.definition());
            if (entry.isTable()) {
                splitTable(entry, NOT_NULL_NAME.matcher(definition).replaceAll(""), add);
            } else if (entry.type().equals("DOMAIN")) {
                add.accept(new DumpPart(
                        entry,
                        Aspect.DEFINITION,
                        "",
                        NOT_NULL_NAME.matcher(definition).replaceAll("")));
            } else if (!definition.lines().allMatch(line -> line.isBlank() || line.startsWith("--"))) {
                add.accept(new DumpPart(entry, Aspect.DEFINITION, "", definition));
            }
            if (!entry.ownership().isEmpty()) {
                add.accept(new DumpPart(entry, Aspect.OWNER, "", NewKeywords.quoted(entry.ownership())));
            }
        }
        parts.replaceAll((key, part) -> part.tidied());
        return parts;
    }

    /** Whether the part lists privileges, whose order means nothing. */
    boolean isGrants() {
        return entry.type().endsWith("ACL");
    }

    /** Whether this part has each line of another's grants. From version 17 on, an owner's privileges include MAINTAIN. */
    boolean hasGrantsOf(DumpPart other) {
        Set<String> lines = text.lines()
                .flatMap(line -> Stream.of(
                        line,
                        line.replace(",MAINTAIN", "").replace(" ALL ON TABLE", " " + ALL_BUT_MAINTAIN + " ON TABLE")))
                .collect(toSet());
        return other.text.lines().allMatch(lines::contains);
    }

    private String key() {
        String subject = entry.name().contains("PROCEDURE ")
                ? MODE_IN.matcher(entry.name()).replaceAll("")
                : entry.name();
        return String.join("\0", entry.type(), NewKeywords.inName(subject), aspect.name(), name);
    }

    private DumpPart withText(String other) {
        return new DumpPart(entry, aspect, name, other);
    }

    private DumpPart tidied() {
        if (aspect == Aspect.COLUMN || aspect == Aspect.CHECK) {
            return withText(text.strip().replaceFirst(",\\z", ""));
        }
        Matcher range = RANGE.matcher(text);
        if (range.lookingAt()) {
            return withText(
                    text.replace(",\n    multirange_type_name = " + range.group(1) + multirangeOf(range.group(2)), ""));
        }
        if (!entry.isTable() && !entry.type().matches("(MATERIALIZED )?VIEW|INDEX")) {
            return withText(SIGNATURE
                    .matcher(text)
                    .replaceAll(line -> Matcher.quoteReplacement(
                            MODE_IN.matcher(line.group()).replaceAll(""))));
        }
        return withText(OPTIONS.matcher(text)
                .replaceAll(options -> Matcher.quoteReplacement(
                        Stream.of(options.group().split(", ", -1)).sorted().collect(joining(", ")))));
    }

    /** The name that version 14 and later give a range's multirange unless they are told another. Earlier ones have none. */
    private static String multirangeOf(String range) {
        return range.contains("range")
                ? range.replaceFirst("range", "multirange")
                : range.replaceFirst("(\"?)$", "_multirange$1");
    }

    /** A line that starts no column or constraint belongs to the one before it, since an expression can span lines. */
    private static void splitTable(DumpEntry entry, String definition, Consumer<DumpPart> add) {
        DumpPart table = new DumpPart(entry, Aspect.DEFINITION, "", "");
        DumpPart current = table;
        for (String line : definition.split("\n", -1)) {
            Matcher element = ELEMENT.matcher(line);
            if (element.matches()) {
                String name = element.group(2).replaceAll("^\"|\"$", "").replace("\"\"", "\"");
                current = new DumpPart(entry, element.group(1) == null ? Aspect.COLUMN : Aspect.CHECK, name, "");
            } else if (line.startsWith(")")) {
                current = table;
            }
            // PostgreSQL 18 also records whether an inherited NOT NULL was repeated, which earlier versions do not
            // know.
            if (!line.isEmpty() && !line.startsWith("    NOT NULL ")) {
                add.accept(current.withText(line));
            }
        }
    }
}

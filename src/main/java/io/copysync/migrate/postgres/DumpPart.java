package io.copysync.migrate.postgres;

import static java.util.stream.Collectors.joining;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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

    /** Cuts a dump into its parts, by a key that is the same in each database. */
    static Map<String, DumpPart> of(List<DumpEntry> dump) {
        Map<String, DumpPart> parts = new LinkedHashMap<>();
        Consumer<DumpPart> add =
                part -> parts.merge(part.key(), part, (first, next) -> first.withText(first.text + "\n" + next.text));
        for (DumpEntry entry : dump) {
            String definition = entry.definition();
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
                add.accept(new DumpPart(entry, Aspect.OWNER, "", entry.ownership()));
            }
        }
        parts.replaceAll((key, part) -> part.tidied());
        return parts;
    }

    /** Whether the part lists privileges, whose order means nothing. */
    boolean isGrants() {
        return entry.type().endsWith("ACL");
    }

    private String key() {
        return String.join("\0", entry.type(), entry.name(), aspect.name(), name);
    }

    private DumpPart withText(String other) {
        return new DumpPart(entry, aspect, name, other);
    }

    private DumpPart tidied() {
        if (aspect == Aspect.COLUMN || aspect == Aspect.CHECK) {
            return withText(text.strip().replaceFirst(",\\z", ""));
        }
        if (!entry.isTable() && !entry.type().matches("(MATERIALIZED )?VIEW|INDEX")) {
            return this;
        }
        return withText(OPTIONS.matcher(text)
                .replaceAll(options -> Matcher.quoteReplacement(
                        Stream.of(options.group().split(", ", -1)).sorted().collect(joining(", ")))));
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

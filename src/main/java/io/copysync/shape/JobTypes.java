package io.copysync.shape;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.postgres.Family;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Spells the types of a program's table as {@code format_type} does. Types are compared by name, so a second run would
 * otherwise take {@code int} for a change of the {@code integer} that the first one created.
 */
public final class JobTypes {
    private static final Pattern ARRAY = Pattern.compile("(?i)(.+?)((?: ?\\[ ?\\d* ?])+| array(?: ?\\[ ?\\d+ ?])?)");
    private static final Pattern ONE_NAME = Pattern.compile("([\\p{L}_][\\p{L}\\d_$]*|\"[^\"]+\")(\\([\\w,-]+\\))?");
    private static final Pattern FLOAT = Pattern.compile("float\\((\\d{1,2})\\)");
    private static final Pattern INTERVAL_FIELDS =
            Pattern.compile("interval (year|month|day|hour|minute|year to month|day to hour|(day|hour) to minute"
                    + "|((day|hour|minute) to )?second(\\([0-6]\\))?)");
    private static final int BITS_OF_REAL = 24;

    private final Function<String, List<String>> schemasOfType;

    /** Takes a look-up of the target's schemas that have a type of some name. It is asked only about uncommon types. */
    public JobTypes(Function<String, List<String>> schemasOfType) {
        this.schemasOfType = schemasOfType;
    }

    /**
     * Returns the table with each type under its printed name.
     *
     * @throws IllegalArgumentException if a column's type names no type of the target, or several
     */
    public Table spell(Table table) {
        List<Column> columns = table.columns().stream()
                .map(column -> column.withType(printed(column.type())
                        .orElseThrow(() -> new IllegalArgumentException(
                                ("The column %s of %s has the type '%s', which is not the name of one type in the target."
                                                + "\nGive a type of PostgreSQL, such as text or numeric(10,2). Give any"
                                                + " other with its schema, such as public.citext.")
                                        .formatted(column.name(), table.name(), column.type())))))
                .toList();
        return columns.equals(table.columns()) ? table : new Table(table.name(), columns, table.key(), table.types());
    }

    private Optional<String> printed(String given) {
        String type = given.contains("\"")
                ? given.strip()
                : given.strip().replaceAll("\\s+", " ").replaceAll(" ?([(,.]) ?| (\\))", "$1$2");
        Matcher array = ARRAY.matcher(type);
        return array.matches() ? element(array.group(1)).map(element -> element + "[]") : element(type);
    }

    private Optional<String> element(String given) {
        String type = given.replaceFirst("(?i)^pg_catalog\\.", "");
        String lowerCase = type.toLowerCase(Locale.ROOT);
        return TypeNames.parse(type)
                .or(() -> TypeNames.parse(synonym(lowerCase)))
                .or(() -> Optional.of(lowerCase).filter(INTERVAL_FIELDS.asMatchPredicate()))
                .or(() -> lookUp(type));
    }

    /** A program gives the values of a serial column itself, so that is a plain integer here. */
    private static String synonym(String type) {
        Matcher bits = FLOAT.matcher(type);
        if (bits.matches()) {
            return Integer.parseInt(bits.group(1)) <= BITS_OF_REAL ? "real" : "double precision";
        }
        return switch (type) {
            case "smallserial", "serial2" -> "smallint";
            case "serial", "serial4" -> "integer";
            case "bigserial", "serial8" -> "bigint";
            case "double" -> "double precision";
            default -> type.replaceFirst("^dec\\b", "numeric").replaceFirst("^bpchar\\(", "character(");
        };
    }

    private Optional<String> lookUp(String type) {
        Matcher parts = ONE_NAME.matcher(type);
        if (!parts.matches()) {
            return Optional.empty();
        }
        String name = TypeNames.unquote(parts.group(1));
        String modifier = parts.group(2) == null ? "" : parts.group(2);
        if (Family.printedName(parts.group(1).toLowerCase(Locale.ROOT)).isPresent()) {
            // Of the common types, only numeric has modifiers that TypeNames does not know: a negative or a large
            // scale.
            return Optional.of("numeric" + modifier).filter(numeric -> name.matches("numeric|decimal"));
        }
        List<String> schemas = schemasOfType.apply(name);
        if (schemas.contains("pg_catalog")) {
            // Without its quotes, the one-byte "char" would be another type.
            return name.equals("char") || name.equals("bit")
                    ? Optional.of('"' + name + '"')
                    : TypeNames.parse(name + modifier).or(() -> Optional.of(name + modifier));
        }
        return schemas.size() == 1
                ? Optional.of(TypeNames.qualified(schemas.get(0), name) + modifier)
                : Optional.empty();
    }
}

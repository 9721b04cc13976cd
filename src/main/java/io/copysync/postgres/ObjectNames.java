package io.copysync.postgres;

import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.UserType;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The types whose values name an object of the database, such as {@code regclass}. The target may lack that object, so
 * a column that copysync creates holds the name as text.
 */
public final class ObjectNames {
    private static final Set<String> TYPES = Set.of(
            "regclass",
            "regcollation",
            "regconfig",
            "regdictionary",
            "regnamespace",
            "regoper",
            "regoperator",
            "regproc",
            "regprocedure",
            "regrole",
            "regtype");

    /** Matches the schema at the start of a value, of an array's element or of an argument type. */
    private static final Pattern PUBLIC = Pattern.compile("(^|[{,(]|[{,]\")public\\.");

    private ObjectNames() {}

    /** Whether this is one of those types, or an array of one. */
    public static boolean areValuesOf(String type) {
        return TYPES.contains(PgType.parse(type).base());
    }

    /** Whether a table has such values, also inside a domain or a composite. Their text depends on the search path. */
    public static boolean areIn(Table table) {
        Stream<Column> nested = table.types().stream()
                .flatMap(type -> type instanceof UserType.Composite composite
                        ? composite.attributes().stream()
                        : type instanceof UserType.Domain domain ? Stream.of(domain.base()) : Stream.empty());
        return Stream.concat(table.columns().stream(), nested).anyMatch(column -> areValuesOf(column.type()));
    }

    /** Turns the fully qualified names that the source sends into the form that its default search path prints. */
    public static String withoutPublicSchema(String names) {
        return PUBLIC.matcher(names).replaceAll("$1");
    }
}

package io.copysync.shape;

import io.copysync.event.Column;
import io.copysync.event.UserType;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.source.mysql.sql.ColumnKind;
import io.copysync.source.mysql.sql.MySqlType;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A column's type in the source.
 *
 * @param values the PostgreSQL type in whose form its values arrive. For a domain that is the base type, and for an enum
 *     it is text
 * @param own the type in the source's own terms, unless the source is PostgreSQL or a log that does not tell
 * @param labels of an enum or a set; empty for any other type
 */
record SourceType(Column column, PgType values, @Nullable MySqlType own, List<String> labels) {
    private static final Pattern IGNORES_CASE = Pattern.compile("(?s).* collate \\w+_ci");

    static SourceType of(Column column, List<UserType> types) {
        String spelled = column.sourceType();
        MySqlType own = spelled == null ? null : MySqlType.parse(spelled).orElse(null);
        List<String> labels = own == null ? List.of() : own.labels();
        String type = column.type();
        // A type comes after those that it depends on, so one pass backwards resolves a domain over a domain.
        for (int i = types.size() - 1; i >= 0; i--) {
            if (types.get(i) instanceof UserType.Domain domain && domain.name().equals(type)) {
                type = domain.base().type();
            } else if (types.get(i) instanceof UserType.Enumeration found
                    && found.name().equals(type)) {
                type = "text";
                labels = found.labels();
            }
        }
        return new SourceType(column, PgType.parse(type), own, labels);
    }

    Family family() {
        return values.family();
    }

    ColumnKind kind() {
        return own == null ? ColumnKind.UNKNOWN : own.kind();
    }

    /** Whether the source takes two values that differ only in letter case as the same key. */
    boolean ignoresCase() {
        return column.sourceType() != null
                && IGNORES_CASE.matcher(column.sourceType()).matches();
    }

    /** Whether it is the type that a {@code type.*} rule names. What the rule leaves unsaid, such as a length, is free. */
    boolean matches(String rule) {
        if (own == null) {
            return matchesInPostgres(rule.strip());
        }
        String spelled = inMySql(rule);
        return MySqlType.parse(spelled)
                .filter(named ->
                        spelled.matches("[a-z\\d ]+(\\([\\d, ]+\\))?( (un)?signed)?") && isKnownWording(spelled))
                .filter(named -> named.name().equals(own.name()))
                .filter(named -> !spelled.endsWith("signed") || named.unsigned() == own.unsigned())
                .filter(named ->
                        !spelled.contains("(") || (named.length() == own.length() && named.scale() == own.scale()))
                .isPresent();
    }

    /** How much a {@code type.*} rule says beyond the type's name. The rule that says most counts. */
    static int detail(String rule) {
        return (inMySql(rule).contains("(") ? 2 : 0) + (inMySql(rule).endsWith("signed") ? 1 : 0);
    }

    private static String inMySql(String rule) {
        return rule.strip().toLowerCase(Locale.ROOT).replaceFirst("^bool(ean)?$", "tinyint(1)");
    }

    /** Keeps {@code timestamp with time zone}, or a mistyped {@code unsigned}, from passing as its first word. */
    private static boolean isKnownWording(String spelled) {
        return !spelled.replaceAll("\\(.*\\)| (un)?signed$| precision| varying", "")
                .contains(" ");
    }

    private boolean matchesInPostgres(String rule) {
        String type = column.type();
        Optional<String> named = TypeNames.parse(rule);
        if (named.isEmpty()) {
            return type.equalsIgnoreCase(rule)
                    || type.substring(type.indexOf('.') + 1).equals(rule);
        }
        PgType wanted = PgType.parse(named.get());
        PgType found = PgType.parse(type);
        return rule.contains("(")
                ? wanted.equals(found)
                : wanted.base().equals(found.base()) && wanted.array() == found.array();
    }

    @Override
    public String toString() {
        String spelled = column.sourceType();
        return spelled == null ? column.type() : spelled.replaceFirst(" collate \\w+$", "");
    }
}

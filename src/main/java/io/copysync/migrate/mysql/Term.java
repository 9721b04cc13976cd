package io.copysync.migrate.mysql;

import io.copysync.postgres.Family;
import io.copysync.postgres.Sql;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A translated expression. MySQL converts freely between types and PostgreSQL does not, so each term has a type, and
 * only the combinations that mean the same in both are allowed.
 *
 * @param sql safe to use as an operand
 * @param collated the column whose collation a text is compared by, or null
 * @param literal the text of a string constant, or null
 */
record Term(
        String sql,
        Type type,
        @Nullable SyncedColumn collated,
        @Nullable String literal) {
    enum Type {
        BOOLEAN,
        /** An integer or a decimal. */
        NUMBER,
        FLOAT,
        TEXT,
        /** An ENUM or a SET, which MySQL orders by position. */
        LABEL,
        /** A DATE or a DATETIME. */
        LOCAL_TIME,
        INSTANT,
        NULL,
        /** A value of which only NULL can be asked. */
        OTHER
    }

    static Term of(Type type, String sql) {
        return new Term(sql, type, null, null);
    }

    static Term string(String text) {
        Untranslatable.unless(!text.contains("\0"), "it holds a NUL character");
        return new Term(Sql.literal(text), Type.TEXT, null, text);
    }

    static Term condition(String sql) {
        return of(Type.BOOLEAN, "(" + sql + ")");
    }

    /** A column's value, as far as possible in the type that it has in the source. */
    static Term column(SyncedColumn column, String sql) {
        Family target = column.targetType().family();
        return switch (column.kind()) {
            case INTEGER, DECIMAL, YEAR ->
                target == Family.BOOLEAN
                        ? of(Type.NUMBER, sql + "::integer")
                        : of(column.isNumberInTarget() ? Type.NUMBER : Type.OTHER, sql);
            case FLOAT, DOUBLE -> of(column.isConverted() ? Type.OTHER : Type.FLOAT, sql);
            case TEXT -> column.isTextInTarget() ? new Term(sql, Type.TEXT, column, null) : of(Type.OTHER, sql);
            case ENUM, SET ->
                column.isTextInTarget() || target == Family.NAMED
                        ? new Term(sql + "::text", Type.LABEL, column, null)
                        : of(Type.OTHER, sql);
            case DATE, DATETIME ->
                of(target == Family.INSTANT ? Type.INSTANT : column.isConverted() ? Type.OTHER : Type.LOCAL_TIME, sql);
            case TIMESTAMP -> of(column.isConverted() ? Type.OTHER : Type.INSTANT, sql);
            default -> of(Type.OTHER, sql);
        };
    }

    /** Compares by one of SQL's operators, or by {@code IS NOT DISTINCT FROM}. */
    Term compare(String operator, Term other) {
        List<Term> both = alike(List.of(this, other));
        Term left = both.get(0);
        Term right = both.get(1);
        if (!left.isText() && !right.isText()) {
            return condition(left.sql + " " + operator + " " + right.sql);
        }
        Untranslatable.unless(!operator.matches("[<>]=?"), "the target orders text by another collation");
        SyncedColumn by = left.collated == null ? right.collated : left.collated;
        Untranslatable.unless(by != null, "it compares texts of an unknown collation");
        Untranslatable.unless(
                right.collated == null
                        || left.collated == null
                        || right.collated.collation().equals(left.collated.collation()),
                "it compares texts of two collations");
        return condition(left.folded(by) + " " + operator + " " + right.folded(by));
    }

    /** Brings terms to one type, as for a comparison or the branches of a CASE. */
    static List<Term> alike(List<Term> terms) {
        boolean dated = terms.stream().anyMatch(term -> term.type == Type.LOCAL_TIME);
        List<Term> brought = terms.stream()
                .map(term -> term.type == Type.BOOLEAN ? of(Type.NUMBER, term.number()) : term)
                .map(term -> dated && term.literal != null ? localTime(term.literal) : term)
                .toList();
        List<Type> types = brought.stream()
                .map(term -> term.type == Type.FLOAT ? Type.NUMBER : term.isText() ? Type.TEXT : term.type)
                .filter(type -> type != Type.NULL)
                .distinct()
                .toList();
        Untranslatable.unless(
                types.size() <= 1 && !types.contains(Type.OTHER),
                "it combines values of types that the target does not");
        return brought;
    }

    boolean isText() {
        return type == Type.TEXT || type == Type.LABEL;
    }

    /** MySQL takes any number other than zero as true. */
    String truth() {
        return type == Type.BOOLEAN ? sql : "(" + number() + " <> 0)";
    }

    String number() {
        Untranslatable.unless(
                type == Type.BOOLEAN || type == Type.NUMBER || type == Type.NULL,
                "it computes with a value that is no integer or decimal");
        return type == Type.NUMBER ? sql : sql + "::integer";
    }

    String text() {
        Untranslatable.unless(isText() || type == Type.NULL, "it uses a value as text that is none");
        return sql;
    }

    /** The text in a form in which it equals what the column's collation takes as equal, apart from accents. */
    private String folded(@Nullable SyncedColumn by) {
        if (by == null || type == Type.NULL) {
            return sql;
        }
        boolean trims = by.padsWithSpaces() && (literal == null || literal.endsWith(" "));
        String trimmed = trims ? "rtrim(" + sql + ")" : sql;
        return by.ignoresCase() ? "lower(" + trimmed + ")" : trimmed;
    }

    private static Term localTime(String text) {
        try {
            LocalDateTime time = text.contains(" ")
                    ? LocalDateTime.parse(text.replace(' ', 'T'))
                    : LocalDate.parse(text).atStartOfDay();
            Untranslatable.unless(time.getYear() > 0, "'" + text + "' is in no calendar");
            return of(Type.LOCAL_TIME, Sql.literal(text) + "::timestamp");
        } catch (DateTimeException e) {
            throw new Untranslatable("'" + text + "' is no date in the form 2026-12-31");
        }
    }
}

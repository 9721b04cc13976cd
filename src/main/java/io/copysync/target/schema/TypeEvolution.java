package io.copysync.target.schema;

import io.copysync.event.Column;
import io.copysync.event.UserType;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeWidths;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Compares a source's type with the target's type of the same name, and plans the DDL that makes the two agree. */
final class TypeEvolution {
    private enum Action {
        ADD,
        RENAME,
        DROP
    }

    /** One ALTER TYPE of a composite, with the SQL that follows the attribute's name. */
    private record AttributeChange(Action action, String attribute, String rest) {}

    private TypeEvolution() {}

    /** The statements that add an enum's missing labels, each in its place. Empty for any other type. */
    static List<String> addLabels(UserType wanted, TargetType found) {
        List<String> statements = new ArrayList<>();
        if (wanted instanceof UserType.Enumeration source && found instanceof TargetType.Enumeration target) {
            List<String> labels = source.labels();
            for (int i = labels.size() - 1; i >= 0; i--) {
                if (!target.labels().contains(labels.get(i))) {
                    statements.add(
                            "ALTER TYPE " + wanted.name() + " ADD VALUE IF NOT EXISTS " + Sql.literal(labels.get(i))
                                    + (i + 1 < labels.size() ? " BEFORE " + Sql.literal(labels.get(i + 1)) : ""));
                }
            }
        }
        return statements;
    }

    /** Whether only a new type can take the source's values. Dropping an attribute would remove its values from every row. */
    static boolean mustBeReplaced(UserType wanted, TargetType found) {
        if (wanted instanceof UserType.Composite source && found instanceof TargetType.Composite target) {
            return attributeChanges(source, target).stream().anyMatch(change -> change.action() == Action.DROP);
        }
        return !isOfItsKind(wanted, found);
    }

    /** Explains, with the fix, why a composite's values would land under the wrong names in the target. */
    static Optional<String> conflict(UserType wanted, TargetType found) {
        List<String> statements = wanted instanceof UserType.Composite ? follow(wanted, found, true) : List.of();
        return statements.isEmpty()
                ? Optional.empty()
                : Optional.of("The type " + wanted.name() + " has other attributes in the target than in the source,"
                        + " so values would land under the wrong names. Once it is altered, resync the tables that"
                        + " already hold such values.\nRun on the target:  " + String.join("; ", statements) + ";");
    }

    /** Whether a column's present type was moved aside since it {@link #mustBeReplaced}, for a composite of the source. */
    static boolean isReplacedComposite(String presentType, Column wanted, List<UserType> types) {
        return ReplacedObjects.isAside(presentType)
                && types.stream()
                        .anyMatch(type -> type instanceof UserType.Composite
                                && wanted.type().startsWith(type.name()));
    }

    /** Whether both have an enum's labels in different orders. */
    static boolean ordersOtherwise(UserType wanted, @Nullable TargetType found) {
        return wanted instanceof UserType.Enumeration source
                && found instanceof TargetType.Enumeration target
                && !source.labels().stream()
                        .filter(target.labels()::contains)
                        .toList()
                        .equals(target.labels().stream()
                                .filter(source.labels()::contains)
                                .toList());
    }

    /**
     * The statements that repeat the source's ALTER TYPE or ALTER DOMAIN. They can discard the values of an attribute, so
     * they are only for a type whose tables are about to be copied.
     *
     * @param allRowsAreCopied whether every row that uses the type is in the source. Otherwise attributes are only added,
     *     and any other change is left to be a {@link #conflict}
     */
    static List<String> follow(UserType wanted, TargetType found, boolean allRowsAreCopied) {
        if (wanted instanceof UserType.Composite source && found instanceof TargetType.Composite target) {
            List<AttributeChange> changes = attributeChanges(source, target);
            return allRowsAreCopied || changes.stream().allMatch(change -> change.action() == Action.ADD)
                    ? statements(source, changes)
                    : List.of();
        }
        if (wanted instanceof UserType.Domain source && found instanceof TargetType.Domain target) {
            return loosen(source, target);
        }
        return List.of();
    }

    /** Whether the target's type holds the source's values, once it has its labels or attributes. */
    static boolean isOfItsKind(UserType wanted, TargetType found) {
        if (wanted instanceof UserType.Domain source) {
            return found instanceof TargetType.Domain target && TypeWidths.fits(target.base(), source.base());
        }
        if (wanted instanceof UserType.Defined source && source.statement().startsWith("CREATE TYPE")) {
            return found instanceof TargetType.Range target
                    ? source.statement().endsWith("(subtype = " + target.subtype() + ")")
                    : found instanceof TargetType.Other;
        }
        if (wanted instanceof UserType.Enumeration) {
            return found instanceof TargetType.Enumeration;
        }
        return !(wanted instanceof UserType.Composite) || found instanceof TargetType.Composite;
    }

    /** Attributes can only be added at the end, so one that is out of place is dropped and added again. */
    private static List<AttributeChange> attributeChanges(UserType.Composite source, TargetType.Composite target) {
        List<AttributeChange> changes = new ArrayList<>();
        List<Column> left = new ArrayList<>(source.attributes());
        for (Column present : target.attributes()) {
            boolean holdsNext = !left.isEmpty() && TypeWidths.fits(present.type(), left.get(0));
            if (holdsNext && present.name().equals(left.get(0).name())) {
                left.remove(0);
            } else if (holdsNext
                    && present.type().equals(left.get(0).type())
                    && lacks(source.attributes(), present)
                    && lacks(target.attributes(), left.get(0))) {
                changes.add(new AttributeChange(
                        Action.RENAME,
                        present.name(),
                        " TO " + Sql.quote(left.remove(0).name())));
            } else {
                changes.add(new AttributeChange(Action.DROP, present.name(), ""));
            }
        }
        left.forEach(added -> changes.add(new AttributeChange(Action.ADD, added.name(), " " + added.declaredType())));
        return changes;
    }

    private static List<String> statements(UserType.Composite type, List<AttributeChange> changes) {
        return changes.stream()
                .map(change -> "ALTER TYPE %s %s ATTRIBUTE %s%s"
                        .formatted(type.name(), change.action(), Sql.quote(change.attribute()), change.rest()))
                .toList();
    }

    /**
     * Replaces the checks that the source no longer has. The new ones are not validated, since the target's rows are
     * still the old ones. They are named after their text, which a server may print differently than it was given.
     */
    private static List<String> loosen(UserType.Domain source, TargetType.Domain target) {
        String alter = "ALTER DOMAIN " + source.name() + " ";
        List<String> statements = new ArrayList<>();
        List<String> lacking = new ArrayList<>(source.checks());
        target.checks().forEach((name, definition) -> {
            List<String> same = source.checks().stream()
                    .filter(check -> check.equals(definition) || name.equals(checkName(check)))
                    .toList();
            lacking.removeAll(same);
            if (same.isEmpty()) {
                statements.add(alter + "DROP CONSTRAINT " + Sql.quote(name));
            }
        });
        if (!statements.isEmpty()) {
            lacking.stream()
                    .distinct()
                    .forEach(check ->
                            statements.add(alter + "ADD CONSTRAINT " + checkName(check) + " " + check + " NOT VALID"));
        }
        if (target.notNull() && source.base().nullable()) {
            statements.add(alter + "DROP NOT NULL");
        }
        return statements;
    }

    private static boolean lacks(List<Column> attributes, Column named) {
        return attributes.stream().noneMatch(each -> each.name().equals(named.name()));
    }

    private static String checkName(String check) {
        return "check_" + Integer.toHexString(check.hashCode());
    }
}

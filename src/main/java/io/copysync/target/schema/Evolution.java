package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.postgres.ColumnType;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeWidths;
import io.copysync.target.dialect.Retyping;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Plans the statements that make an existing table hold a source table's rows. It never drops a column. */
public final class Evolution {
    private static final String RUN = "\nRun on the target:  ";

    /** Tells what the engine needs to change the type of one of the table's columns. */
    public interface Retypings {
        Retyping of(String column) throws SQLException;
    }

    private final Table wanted;
    private final TargetTable found;
    private final boolean rounds;
    private final Retypings retypings;
    private final String alter;

    private Evolution(Table wanted, TargetTable found, boolean rounds, Retypings retypings) {
        this.rounds = rounds;
        this.retypings = retypings;
        this.wanted = wanted;
        this.found = found;
        this.alter = "ALTER TABLE " + Sql.quote(found.name()) + " ";
    }

    /**
     * The statements to run; none if the table fits.
     *
     * @param wanted under the target's names
     * @param loosened columns that were NOT NULL in the source, and are now nullable or gone
     * @param rounds whether {@code values.rounding} lets a column keep fewer digits than the source's
     * @throws NeedsAttentionException if the table is unlogged, or if no statement is certain to be right
     */
    public static List<String> plan(
            Table wanted, TargetTable found, Collection<String> loosened, boolean rounds, Retypings retypings)
            throws SQLException {
        return new Evolution(wanted, found, rounds, retypings).plan(loosened);
    }

    /** Plans the statements for an engine that changes a column's type as PostgreSQL does. */
    public static List<String> plan(Table wanted, TargetTable found, Collection<String> loosened, boolean rounds)
            throws SQLException {
        return plan(wanted, found, loosened, rounds, column -> Retyping.PLAIN);
    }

    private List<String> plan(Collection<String> loosened) throws SQLException {
        refuseUnlogged();
        List<String> statements = new ArrayList<>();
        List<String> generated = new ArrayList<>();
        for (Column column : wanted.columns()) {
            TargetTable.Attribute attribute = found.attributes().get(column.name());
            if (attribute == null) {
                // A generated column comes after the changes to the columns that it reads.
                (column.generation() == null ? statements : generated).addAll(add(column));
            } else if (!attribute.generated()) {
                refuseUncomputed(attribute, column);
                statements.addAll(retype(attribute, column));
            }
        }
        statements.addAll(generated);
        for (String column : loosened) {
            TargetTable.Attribute attribute = found.attributes().get(column);
            if (attribute != null && attribute.notNull()) {
                statements.add(alterColumn(attribute, "DROP NOT NULL"));
            }
        }
        return statements;
    }

    /** A crash empties an unlogged table and keeps the checkpoint, so the sync would never write those rows again. */
    private void refuseUnlogged() {
        List<String> unlogged = found.storage().unlogged();
        if (!unlogged.isEmpty()) {
            throw new NeedsAttentionException(found.name() + " is stored UNLOGGED in the target, so a crash there would"
                    + " lose its rows. If one has happened since they were written, resync or replay the table afterwards."
                    + RUN
                    + unlogged.stream()
                            .map(name -> "ALTER TABLE " + name + " SET LOGGED;")
                            .collect(joining(" ")));
        }
    }

    private void refuseUncomputed(TargetTable.Attribute attribute, Column column) {
        if (column.generation() != null) {
            throw new NeedsAttentionException(
                    found.name() + "." + column.name() + " is generated in the source, but not"
                            + " in the target. Leave it out with table.*.exclude-columns, or free its name, and copysync adds it again."
                            + RUN + KeptValues.freeName(wanted, found, attribute));
        }
    }

    private List<String> add(Column column) {
        String name = Sql.quote(column.name());
        String add = alter + "ADD COLUMN " + name + " " + column.declaredType();
        String fill = column.fill();
        if (column.generation() != null) {
            return List.of(add + " GENERATED ALWAYS AS (" + column.generation() + ") STORED");
        }
        return fill == null
                ? List.of(add)
                : List.of(add + " DEFAULT " + Sql.literal(fill), alter + "ALTER COLUMN " + name + " DROP DEFAULT");
    }

    /** The statements that widen a column or give it the source's collation, if it needs that. */
    private List<String> retype(TargetTable.Attribute attribute, Column column) throws SQLException {
        boolean holds = TypeWidths.fits(attribute.type(), column)
                || TypeWidths.fits(attribute.baseType(), column)
                || (rounds && mayRound(attribute, column));
        String collation = column.collation();
        if (holds && (collation == null || collation.equals(attribute.declared().collation()))) {
            return List.of();
        }
        if (!holds && !TypeWidths.holds(column.createdType(), attribute.type())) {
            throw new NeedsAttentionException(
                    KeptValues.areIn(wanted) ? cannotHoldBoth(attribute, column) : cannotHold(attribute, column));
        }
        String dependents = freeDependents(attribute);
        if (!dependents.isEmpty()) {
            throw new NeedsAttentionException(
                    ("%s.%s must become %s in the target, which a generated column prevents. Free its name, and copysync"
                                            + " adds it again if the source has it.")
                                    .formatted(found.name(), column.name(), column.declaredType())
                            + RUN
                            + dependents.strip());
        }
        return alterType(
                attribute,
                column,
                holds
                        ? "TYPE " + attribute.type() + " COLLATE " + collation
                        : "TYPE %s USING %s::%s"
                                .formatted(column.declaredType(), Sql.quote(column.name()), column.createdType()));
    }

    private List<String> alterType(TargetTable.Attribute attribute, Column column, String action) throws SQLException {
        Retyping retyping = retypings.of(attribute.name());
        if (retyping instanceof Retyping.Impossible impossible) {
            throw new NeedsAttentionException(
                    ("%s.%s is %s in the target and must become %s. It cannot be altered, since %s."
                                    + " Move the table aside, and copysync creates a new one for the rows.%s%s%sRENAME TO %s;")
                            .formatted(
                                    found.name(),
                                    column.name(),
                                    attribute.type(),
                                    column.declaredType(),
                                    impossible.reason(),
                                    recovery(),
                                    RUN,
                                    alter,
                                    Sql.quote("replaced_" + Integer.toHexString((found.name() + action).hashCode()))));
        }
        Retyping.Possible possible = (Retyping.Possible) retyping;
        List<String> statements = new ArrayList<>(possible.before());
        statements.add(alterColumn(attribute, action));
        statements.addAll(possible.after());
        return statements;
    }

    /** The old values stay, so the column needs a type that holds them as well as the new ones. */
    private String cannotHoldBoth(TargetTable.Attribute attribute, Column column) throws SQLException {
        String type = KeptValues.commonType(attribute.baseType(), column.createdType());
        List<String> retype =
                alterType(attribute, column, "TYPE %s USING %s::%1$s".formatted(type, Sql.quote(column.name())));
        return ("%s.%s is %s in the target, which cannot hold the source's %s. No copy restores its kept rows, old versions or other origins,"
                        + " so the fix gives it a type that holds both.%s%s%s;")
                .formatted(
                        found.name(),
                        column.name(),
                        attribute.type(),
                        column.type(),
                        RUN,
                        beforeRetyping(attribute),
                        String.join("; ", retype));
    }

    private String beforeRetyping(TargetTable.Attribute attribute) {
        String filling = attribute.filling() == TargetTable.Filling.DEFAULT ? "DROP DEFAULT; " : "DROP IDENTITY; ";
        return freeDependents(attribute) + (attribute.filled() ? alterColumn(attribute, filling) : "");
    }

    private String cannotHold(TargetTable.Attribute attribute, Column column) throws SQLException {
        // The text of one composite is no value of another that has other attributes.
        Optional<String> conversion = TypeEvolution.isReplacedComposite(attribute.baseType(), column, wanted.types())
                ? Optional.empty()
                : UsingExpression.of(Sql.quote(column.name()), attribute.baseType(), column.createdType());
        StringBuilder fix = new StringBuilder(beforeRetyping(attribute));
        String loss = mayRound(attribute, column) ? " To let it round instead:  --set values.rounding=round" : "";
        if (conversion.isEmpty() && isInKey(attribute)) {
            loss = " No cast converts its values, so the fix removes the table's rows." + recovery();
            fix.append("DELETE FROM ").append(found.only()).append("; ");
        } else if (conversion.isEmpty()) {
            loss = " No cast converts its values, so the fix empties the column." + recovery();
            fix.append(attribute.notNull() ? alterColumn(attribute, "DROP NOT NULL; ") : "");
        }
        fix.append(String.join(
                "; ",
                alterType(attribute, column, "TYPE " + column.declaredType() + " USING " + conversion.orElse("NULL"))));
        return "%s.%s is %s in the target, which cannot hold the source's %s.%s%s%s;"
                .formatted(found.name(), column.name(), attribute.type(), column.type(), loss, RUN, fix);
    }

    /** PostgreSQL refuses to change the type of a column that a generated column reads. */
    private String freeDependents(TargetTable.Attribute attribute) {
        Pattern reference = Pattern.compile("(?<![\\w$:.'\"])(%s|%s)(?![\\w$(.'\"])"
                .formatted(Pattern.quote(attribute.name()), Pattern.quote(Sql.quote(attribute.name()))));
        return found.attributes().values().stream()
                .filter(other -> other.generation() != null
                        && reference.matcher(other.generation()).find())
                .map(other -> KeptValues.freeName(wanted, found, other) + " ")
                .collect(joining());
    }

    private String recovery() {
        return KeptValues.areIn(wanted)
                ? " A live sync copies only this source's current rows again. Kept rows, old versions and other origins stay in the old table."
                : " A live sync copies them again.";
    }

    private boolean mayRound(TargetTable.Attribute attribute, Column column) {
        return !wanted.key().contains(column.name())
                && ColumnType.parse(attribute.baseType()).isCoarserThan(ColumnType.parse(column.type()));
    }

    private boolean isInKey(TargetTable.Attribute attribute) {
        return wanted.key().contains(attribute.name())
                || found.primaryKey()
                        .filter(key -> key.columns().contains(attribute.name()))
                        .isPresent();
    }

    private String alterColumn(TargetTable.Attribute attribute, String action) {
        return alter + "ALTER COLUMN " + Sql.quote(attribute.name()) + " " + action;
    }
}

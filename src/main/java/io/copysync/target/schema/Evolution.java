package io.copysync.target.schema;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Table;
import io.copysync.event.UserType;
import io.copysync.postgres.Family;
import io.copysync.postgres.PgType;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeWidths;
import io.copysync.target.dialect.Retyping;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Plans the statements that make an existing table hold a source table's rows. It is pure, and never drops a column. */
public final class Evolution {
    private static final String RUN = "\nRun on the target:  ";

    /**
     * What the settings and the engine allow.
     *
     * @param rounds whether {@code values.rounding} lets a column keep fewer digits than the source's
     * @param rewriteLosesRows whether others may write the table while it is rewritten, so that it would lack their rows
     * @param retypings what the engine needs for each of the {@link #retypedColumns}. One that is missing needs nothing
     */
    public record Limits(boolean rounds, boolean rewriteLosesRows, Map<String, Retyping> retypings) {}

    private final Table wanted;
    private final TargetTable found;
    private final Limits limits;
    private final String alter;

    private Evolution(Table wanted, TargetTable found, Limits limits) {
        this.wanted = wanted;
        this.found = found;
        this.limits = limits;
        this.alter = "ALTER TABLE " + Sql.quote(found.name()) + " ";
    }

    /**
     * The statements to run; none if the table fits.
     *
     * @param wanted under the target's names
     * @param loosened columns that were NOT NULL in the source, and are now nullable or gone
     * @throws NeedsAttentionException if the table is unlogged, or if no statement is certain to be right
     */
    public static List<String> plan(Table wanted, TargetTable found, Collection<String> loosened, Limits limits) {
        return new Evolution(wanted, found, limits).plan(loosened);
    }

    /** The columns that need another type or collation. */
    public static List<String> retypedColumns(Table wanted, TargetTable found, boolean rounds) {
        Evolution evolution = new Evolution(wanted, found, new Limits(rounds, false, Map.of()));
        return wanted.columns().stream()
                .filter(column -> {
                    TargetTable.Attribute attribute = found.attributes().get(column.name());
                    return attribute != null && !attribute.generated() && !evolution.suits(attribute, column);
                })
                .map(Column::name)
                .toList();
    }

    private List<String> plan(Collection<String> loosened) {
        refuseUnlogged();
        List<String> statements = new ArrayList<>();
        List<String> generated = new ArrayList<>();
        List<NeedsAttentionException> conflicts = new ArrayList<>();
        for (Column column : wanted.columns()) {
            TargetTable.Attribute attribute = found.attributes().get(column.name());
            if (attribute == null) {
                // A generated column comes after the changes to the columns that it reads.
                (column.generation() == null ? statements : generated).addAll(add(column));
            } else if (!attribute.generated()) {
                refuseUncomputed(attribute, column);
                refuseMisleadingInput(attribute, column);
                try {
                    statements.addAll(retype(attribute, column));
                } catch (NeedsAttentionException stop) {
                    // The fixes of two columns would drop the same generated column twice.
                    if (ColumnConflict.in(stop).isEmpty()
                            || !found.readersOf(attribute).isEmpty()) {
                        throw stop;
                    }
                    conflicts.add(stop);
                }
            } else if (column.generation() != null) {
                refuseOtherResult(attribute, column);
            }
        }
        if (!conflicts.isEmpty()) {
            throw ColumnConflict.join(conflicts);
        }
        statements.addAll(generated);
        for (String column : loosened) {
            TargetTable.Attribute attribute = found.attributes().get(column);
            // A synced column of the primary key stays as it is, and so rejects just the rows that have a NULL there.
            if (attribute != null
                    && attribute.notNull()
                    && !(isInPrimaryKey(attribute) && wanted.columnNames().contains(column))) {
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
            throw ColumnConflict.refusal(
                    found.name() + "." + column.name() + " is generated in the source, but not"
                            + " in the target. Leave it out with table.*.exclude-columns, or free its name, and copysync adds it again."
                            + RUN,
                    wanted,
                    found,
                    attribute,
                    List.of(KeptValues.freeName(wanted, found, attribute)));
        }
    }

    private void refuseOtherResult(TargetTable.Attribute attribute, Column column) {
        boolean rounded = limits.rounds() && mayRound(attribute, column);
        if (!rounded && !(holds(attribute, column) && GeneratedValues.isAlike(attribute, column))) {
            throw ColumnConflict.refusal(
                    "%s.%s is generated as %s in the source, and as %s in the target. Free its name, and copysync adds it again.%s"
                            .formatted(found.name(), column.name(), column.type(), attribute.type(), RUN),
                    wanted,
                    found,
                    attribute,
                    List.of(KeptValues.freeName(wanted, found, attribute)));
        }
    }

    private void refuseMisleadingInput(TargetTable.Attribute attribute, Column column) {
        boolean isWider = TypeWidths.fits(attribute.baseType(), column) || holdsBaseOfDomain(attribute, column);
        Optional<Column> reader = isWider ? GeneratedValues.misledBy(wanted, attribute, column) : Optional.empty();
        if (reader.isEmpty()) {
            return;
        }
        String problem =
                "%s.%s is %s in the target and %s in the source, so the generated column %s could get other values."
                        .formatted(
                                found.name(),
                                column.name(),
                                attribute.type(),
                                column.type(),
                                reader.get().name());
        throw KeptValues.areIn(wanted)
                ? new NeedsAttentionException(problem
                        + " The kept rows need the wider type, so leave that column out with table.*.exclude-columns.")
                : converting(problem, attribute, column);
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
                : List.of(
                        add + " DEFAULT " + Sql.literal(fill),
                        Sql.alterColumn(found.name(), column.name()) + "DROP DEFAULT");
    }

    /** The statements that widen a column or give it the source's collation, if it needs that. */
    private List<String> retype(TargetTable.Attribute attribute, Column column) {
        if (suits(attribute, column)) {
            return List.of();
        }
        boolean holds = holds(attribute, column);
        if (!holds && !TypeWidths.holds(column.createdType(), attribute.type())) {
            throw KeptValues.areIn(wanted) ? cannotHoldBoth(attribute, column) : cannotHold(attribute, column);
        }
        if (!found.readersOf(attribute).isEmpty()) {
            throw ColumnConflict.refusal(
                    ("%s.%s must become %s in the target, which a generated column prevents. Free its name, and copysync"
                                            + " adds it again if the source has it.")
                                    .formatted(found.name(), column.name(), column.declaredType())
                            + RUN,
                    wanted,
                    found,
                    attribute,
                    List.of(KeptValues.freeReaders(wanted, found, attribute).strip()));
        }
        return alterType(
                attribute,
                column,
                holds
                        ? "TYPE " + attribute.type() + " COLLATE " + column.collation()
                        : "TYPE %s USING %s::%s"
                                .formatted(column.declaredType(), Sql.quote(column.name()), column.createdType()));
    }

    private boolean suits(TargetTable.Attribute attribute, Column column) {
        String collation = column.collation();
        return holds(attribute, column)
                && (collation == null || collation.equals(attribute.declared().collation()));
    }

    private boolean holds(TargetTable.Attribute attribute, Column column) {
        return TypeWidths.fits(attribute.type(), column)
                || TypeWidths.fits(attribute.baseType(), column)
                || (limits.rounds() && mayRound(attribute, column))
                || holdsBaseOfDomain(attribute, column);
    }

    /** Another domain could reject values that the source's takes. */
    private boolean holdsBaseOfDomain(TargetTable.Attribute attribute, Column column) {
        return attribute.type().equals(attribute.baseType())
                && wanted.type(column.type(), UserType.Domain.class)
                        .filter(domain -> holds(attribute, domain.base()))
                        .isPresent();
    }

    private List<String> alterType(TargetTable.Attribute attribute, Column column, String action) {
        Retyping retyping = limits.retypings().getOrDefault(attribute.name(), Retyping.PLAIN);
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
        refuseLossyRewrite(attribute.baseType(), column);
        Retyping.Possible possible = (Retyping.Possible) retyping;
        List<String> statements = new ArrayList<>(possible.before());
        statements.add(alterColumn(attribute, action));
        statements.addAll(possible.after());
        return statements;
    }

    private void refuseLossyRewrite(String before, Column column) {
        boolean needsNoRewrite = PgType.parse(before).is("character varying")
                && PgType.parse(column.createdType()).isUnpaddedText();
        if (!limits.rewriteLosesRows() || needsNoRewrite) {
            return;
        }
        String type = KeptValues.areIn(wanted) && !TypeWidths.holds(column.createdType(), before)
                ? KeptValues.commonType(before, column.createdType())
                : column.declaredType();
        throw new NeedsAttentionException(
                ("%s.%s must become %s. This engine rewrites the table for that, and would lose the rows that other"
                                + " writers commit meanwhile.\nStop all that write the table, then run on the target:  %sALTER COLUMN %s TYPE %3$s;")
                        .formatted(found.name(), column.name(), type, alter, Sql.quote(column.name())));
    }

    /** The old values stay, so the column needs a type that holds them as well as the new ones. */
    private NeedsAttentionException cannotHoldBoth(TargetTable.Attribute attribute, Column column) {
        String type = KeptValues.commonType(attribute.baseType(), column.createdType());
        List<String> retype =
                alterType(attribute, column, "TYPE %s USING %s::%1$s".formatted(type, Sql.quote(column.name())));
        String problem =
                ("%s.%s is %s in the target, which cannot hold the source's %s. No copy restores its kept rows, old versions or other origins,"
                                + " so the fix gives it a type that holds both. If you know how the old values convert, you may give it the source's type instead.")
                        .formatted(found.name(), column.name(), attribute.type(), column.type());
        return ColumnConflict.refusal(
                problem + RUN,
                wanted,
                found,
                attribute,
                List.of(beforeRetyping(attribute) + String.join("; ", retype) + ";"));
    }

    private String beforeRetyping(TargetTable.Attribute attribute) {
        String filling = attribute.filling() == TargetTable.Filling.DEFAULT ? "DROP DEFAULT; " : "DROP IDENTITY; ";
        return KeptValues.freeReaders(wanted, found, attribute)
                + (attribute.filled() ? alterColumn(attribute, filling) : "");
    }

    private NeedsAttentionException cannotHold(TargetTable.Attribute attribute, Column column) {
        return converting(
                "%s.%s is %s in the target, which cannot hold the source's %s.%s"
                        .formatted(
                                found.name(),
                                column.name(),
                                attribute.type(),
                                column.type(),
                                zoneRule(attribute, column)),
                attribute,
                column);
    }

    /** An application's own schema often has a time zone where its MySQL schema has none, or the other way round. */
    private static String zoneRule(TargetTable.Attribute attribute, Column column) {
        Family from = PgType.parse(column.type()).family();
        PgType held = PgType.parse(attribute.baseType());
        Family to = held.family();
        if (column.sourceType() == null || !EnumSet.of(from, to).equals(EnumSet.of(Family.INSTANT, Family.TIMESTAMP))) {
            return "";
        }
        return "\nTo keep the column, state the time zone of the values that have none, as in:  --set '%s%s at UTC'"
                .formatted(
                        to == Family.INSTANT ? "type.datetime=timestamptz" : "type.timestamp=timestamp",
                        held.size() == null ? "" : "(" + held.size() + ")");
    }

    /** A stop with the SQL that gives a column the source's type. */
    private NeedsAttentionException converting(String problem, TargetTable.Attribute attribute, Column column) {
        // The text of one composite is no value of another that has other attributes.
        Optional<String> conversion = TypeEvolution.isReplacedComposite(attribute.baseType(), column, wanted.types())
                ? Optional.empty()
                : UsingExpression.of(Sql.quote(column.name()), attribute.baseType(), column.createdType());
        String loss = mayRound(attribute, column) ? " To let it round instead:  --set values.rounding=round" : "";
        String emptying = attribute.notNull() ? alterColumn(attribute, "DROP NOT NULL; ") : "";
        if (isInKey(attribute)) {
            emptying = "DELETE FROM " + found.only() + "; ";
        }
        if (conversion.isEmpty()) {
            loss = " No cast converts its values, so the fix "
                    + (isInKey(attribute) ? "removes the table's rows." : "empties the column.") + recovery();
        }
        List<String> fixes = new ArrayList<>();
        conversion.ifPresent(using -> fixes.add(beforeRetyping(attribute) + retyping(attribute, column, using)));
        fixes.add(beforeRetyping(attribute) + emptying + retyping(attribute, column, "NULL"));
        return ColumnConflict.refusal(problem + loss + RUN, wanted, found, attribute, fixes);
    }

    private String retyping(TargetTable.Attribute attribute, Column column, String using) {
        return String.join("; ", alterType(attribute, column, "TYPE " + column.declaredType() + " USING " + using))
                + ";";
    }

    private String recovery() {
        return KeptValues.areIn(wanted)
                ? " A live sync copies only this source's current rows again. Kept rows, old versions and other origins stay in the old table."
                : " A live sync copies them again.";
    }

    private boolean mayRound(TargetTable.Attribute attribute, Column column) {
        return !wanted.key().contains(column.name())
                && PgType.parse(attribute.baseType()).isCoarserThan(PgType.parse(column.type()));
    }

    private boolean isInKey(TargetTable.Attribute attribute) {
        return wanted.key().contains(attribute.name()) || isInPrimaryKey(attribute);
    }

    private boolean isInPrimaryKey(TargetTable.Attribute attribute) {
        return found.primaryKey()
                .filter(key -> key.columns().contains(attribute.name()))
                .isPresent();
    }

    private String alterColumn(TargetTable.Attribute attribute, String action) {
        return Sql.alterColumn(found.name(), attribute.name()) + action;
    }
}

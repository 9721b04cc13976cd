package io.copysync.ledger.stored;

import io.copysync.event.TableName;

/**
 * One thing that a rule must do to a table. The components' names are stored.
 *
 * @param column as the table calls it now; empty unless the kind is for a column
 * @param ruledTable with {@code ruledColumn}, the names under which the rule applied
 * @param pattern what stands for the {@code *} in the key of a rule for whole tables; empty if that is not known
 */
public record Protection(
        RuleKind kind, String column, Link link, TableName ruledTable, String ruledColumn, String pattern) {
    public static Protection ofColumn(RuleKind kind, TableName table, String column) {
        return new Protection(kind, column, Link.IDENTITY, table, column, "");
    }

    public static Protection ofTable(RuleKind kind, TableName table, String pattern) {
        return new Protection(kind, "", Link.IDENTITY, table, "", pattern);
    }

    /** This protection, passed on to another table or column. What rests on a guess stays a guess. */
    public Protection passedOn(Link by, String toColumn) {
        Link weaker = by == Link.IDENTITY || (by.isProven() && !link.isProven()) ? link : by;
        return new Protection(kind, toColumn, weaker, ruledTable, ruledColumn, pattern);
    }

    /** The protection that a rule of this kind would give under the present names. */
    public Protection asRuleFor(TableName table) {
        return new Protection(kind, column, Link.IDENTITY, table, column, "");
    }

    /** The full name of the table or column that is protected in this table. */
    public String subjectIn(TableName table) {
        return kind.isForColumn() ? table + "." + column : table.toString();
    }

    /** The full name under which the rule applied. */
    public String ruledName() {
        return kind.isForColumn() ? ruledTable + "." + ruledColumn : ruledTable.toString();
    }
}

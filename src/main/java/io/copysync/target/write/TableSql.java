package io.copysync.target.write;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Table;
import io.copysync.postgres.Sql;
import io.copysync.postgres.TypeSql;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.Field;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Maps a source table's columns to those of its target table, and builds the SQL fragments for writing it. Statements
 * call the table {@code t} and the rows to write {@code s}. These have column <i>n</i> as {@code cn} and a moved row's
 * old key as {@code kn}. Their column {@code omitted} has one digit per column, which is 1 if the source omitted it.
 */
public final class TableSql {
    private static final int ROWS_PER_PLAN = 1_000;

    private final Table table;
    private final TargetTable found;
    private final List<Field> staged = new ArrayList<>();
    private final List<Field> written;
    private final List<Field> key;
    private final List<TargetTable.Attribute> ownColumns;
    private final Optional<TargetTable.Index> index;
    private final boolean fires;
    private final boolean firing;
    private final boolean rounds;
    private final boolean trimsNumerics;
    private final String stageColumns;
    private final IndexLookups lookups;
    private long insertedRows;
    private boolean hasRowHashIndex;

    /** With {@code rounds}, values outside the key may be rounded to fit their columns. */
    public TableSql(Table table, TargetTable found, boolean firing, boolean rounds) {
        this(table, found, firing, rounds, false);
    }

    /** With {@code trimsNumerics}, rows count as identical whatever trailing zeros their numerics have. */
    public TableSql(Table table, TargetTable found, boolean firing, boolean rounds, boolean trimsNumerics) {
        this.firing = firing;
        this.rounds = rounds;
        this.trimsNumerics = trimsNumerics;
        this.table = table;
        this.found = found;
        List<String> names = table.columnNames();
        for (int i = 0; i < names.size(); i++) {
            TargetTable.Attribute attribute = attribute(names.get(i));
            boolean inKey = table.key().contains(attribute.name());
            if (!attribute.generated() || inKey) {
                Field field = new Field(i, attribute.name(), attribute.baseType(), attribute.binaryType());
                field = attribute.holdsNamesOf(table.columns().get(i)) ? field.withShortNames() : field;
                staged.add(rounds && !inKey ? field.withRounding() : field);
            }
        }
        this.written = staged.stream()
                .filter(field -> !attribute(field.name()).generated())
                .toList();
        this.key = staged.stream()
                .filter(field -> table.key().contains(field.name()))
                .toList();
        this.ownColumns = found.attributes().values().stream()
                .filter(attribute -> !attribute.generated() && !names.contains(attribute.name()))
                .toList();
        this.index = found.indexOn(table.key());
        this.lookups = new IndexLookups(found, index.isPresent());
        this.fires = found.fires(firing);
        this.stageColumns = Stream.concat(
                        staged.stream().map(field -> "c" + field.index() + " " + field.type()),
                        key.stream().map(field -> "k" + field.index() + " " + field.type()))
                .collect(joining(", ", "", ", omitted text"));
    }

    /** The SQL for this target table when it is written in another shape. */
    public TableSql as(Table shape) {
        return new TableSql(shape, found, firing, rounds, trimsNumerics);
    }

    public Table table() {
        return table;
    }

    public TargetTable found() {
        return found;
    }

    /** The source's columns that the target stores: all but those that it computes. */
    public List<Field> written() {
        return written;
    }

    /** The written columns and the key's. */
    public List<Field> staged() {
        return staged;
    }

    public List<Field> key() {
        return key;
    }

    /** Columns that only the target has. */
    public List<TargetTable.Attribute> ownColumns() {
        return ownColumns;
    }

    /** Whether a trigger or foreign key fires for its rows. */
    public boolean fires() {
        return fires;
    }

    /** Whether a row must be updated, since deleting it and inserting it anew would not be the same. */
    public boolean needsInPlace() {
        return fires || !ownColumns.isEmpty();
    }

    /** Whether joins should look each row up in an index on the key. */
    public boolean indexed() {
        return lookups.safe();
    }

    public boolean enforcesKey() {
        return found.enforces(table.key());
    }

    /** Whether this is an identity column that UPDATE may not set. */
    public boolean isFixed(Field field) {
        return attribute(field.name()).alwaysIdentity();
    }

    /** Whether a written column outside the key is such an identity column. */
    boolean hasFixedValue() {
        return written.stream().anyMatch(field -> isFixed(field) && !key.contains(field));
    }

    void grew(long rows) {
        insertedRows += rows;
        lookups.grew(rows);
    }

    /** Whether the table is append-optimized, and an index on its key would find so many rows sooner than a scan. */
    public boolean lacksIndexFor(TargetSession session, long rows) throws SQLException {
        return lookups.lacksIndexFor(session, rows);
    }

    /** Changes as the table grows. A plan that was made for a nearly empty table may read all of it for each row. */
    long planVersion() {
        return insertedRows / ROWS_PER_PLAN;
    }

    /** Whether the table is known to have the index of {@link KeylessIndexes}. */
    boolean hasRowHashIndex() {
        return hasRowHashIndex;
    }

    void foundRowHashIndex() {
        hasRowHashIndex = true;
    }

    /** The table under its alias. */
    public String aliased() {
        return found.only() + " AS t";
    }

    /** Matches the table's key to a stage's columns that start with {@code s.c} or {@code s.k}. */
    public String keyEquals(String prefix) {
        return key.stream().map(field -> matches(field, prefix + field.index())).collect(joining(" AND "));
    }

    /** The condition that a stage has the key of the table's row. */
    public String hasKeyIn(String stage) {
        return "EXISTS (SELECT 1 FROM %s AS s WHERE %s)".formatted(stage, keyEquals("s.c"));
    }

    /** The column that the key's index starts with, or -1 if there is no such index. */
    int firstIndexedColumn() {
        return index.map(on -> table.columnNames().indexOf(on.columns().get(0))).orElse(-1);
    }

    /** A stage in the order of the key's index, so that its look-ups visit each page once. */
    public String inKeyOrder(String stage) {
        return index.isEmpty() ? stage : "(SELECT * FROM %s ORDER BY c%d)".formatted(stage, firstIndexedColumn());
    }

    /** An expression for the text of all written values of {@code t}. Two rows are identical if these are equal. */
    public String rowImage() {
        return image(written, TableSql::column);
    }

    public String stageImage() {
        return image(written, field -> "s.c" + field.index());
    }

    /** An expression for the text of some fields, given the expression for each one's value. */
    public String image(List<Field> fields, Function<Field, String> value) {
        return fields.stream()
                .map(field -> attribute(field.name())
                        .comparable(
                                trimsNumerics
                                        ? TypeSql.withoutTrailingZeros(value.apply(field), field.type())
                                        : value.apply(field)))
                .collect(joining(", ", "ROW(", ")::text"));
    }

    String stageValues() {
        return written.stream().map(field -> "s.c" + field.index()).collect(joining(", "));
    }

    /** The start of an INSERT that lists the written columns and then the given ones. */
    public String insertInto(List<TargetTable.Attribute> more) {
        List<String> columns = Stream.concat(
                        written.stream().map(Field::name), more.stream().map(TargetTable.Attribute::name))
                .toList();
        boolean overriding = columns.stream().anyMatch(name -> attribute(name).alwaysIdentity());
        return "INSERT INTO " + Sql.quote(table.name()) + " (" + Sql.quote(columns) + ") "
                + (overriding ? "OVERRIDING SYSTEM VALUE " : "");
    }

    /** Inserts the staged rows whose keys the table lacks. */
    public String insertMissing(String stage) {
        return insertInto(List.of())
                + "SELECT %s FROM %s AS s WHERE NOT EXISTS (SELECT 1 FROM %s WHERE %s)"
                        .formatted(stageValues(), stage, aliased(), keyEquals("s.c"));
    }

    public String insertAll(String stage) {
        return insertInto(List.of()) + "SELECT " + stageValues() + " FROM " + stage + " AS s";
    }

    /** A stage's columns, as CREATE TABLE lists them. */
    public String stageColumns() {
        return stageColumns;
    }

    /** The columns of a stage for whole rows of the table, with those that only the target has. */
    String wholeRowColumns() {
        List<String> types = Stream.concat(
                        written.stream().map(Field::type), ownColumns.stream().map(TargetTable.Attribute::baseType))
                .toList();
        return IntStream.range(0, types.size())
                .mapToObj(i -> "v" + i + " " + types.get(i))
                .collect(joining(", "));
    }

    /** The columns of the stage in which {@link KeylessRewrite} collects equal rows. */
    String equalRowColumns() {
        return wholeRowColumns() + ", image text, gone boolean";
    }

    /** See {@link io.copysync.target.Stages#prepare}. */
    public void prepareStage(TargetSession session, String purpose) throws SQLException {
        session.stages().prepare(purpose, stageColumns);
    }

    /** Prepares every stage that a batch may need for this table. */
    public void prepareAllStages(TargetSession session) throws SQLException {
        prepareStage(session, "");
        if (!key.isEmpty()) {
            session.stages().prepare("lift", wholeRowColumns());
        }
        if (found.storage().rowIdentity().isEmpty()) {
            session.stages().prepare("equal", equalRowColumns());
        }
    }

    public String emptyStage(TargetSession session, String purpose, long rows) throws SQLException {
        return emptyStage(session, purpose, "c", rows);
    }

    /** A stage that will be joined on its key under this prefix, and is distributed so that the join moves no rows. */
    public String emptyStage(TargetSession session, String purpose, String keyPrefix, long rows) throws SQLException {
        lookups.review(session, rows);
        boolean follows = !found.distribution().isEmpty() && table.key().containsAll(found.distribution());
        List<String> names = table.columnNames();
        List<String> placedBy = (follows ? found.distribution() : List.<String>of())
                .stream().map(column -> keyPrefix + names.indexOf(column)).toList();
        return session.stages().empty(purpose, stageColumns, placedBy, rows);
    }

    public CopyStream copyToTable(TargetSession session) throws SQLException {
        return copy(
                session,
                Sql.quote(table.name()),
                written.stream().map(Field::name).toList(),
                written);
    }

    public CopyStream copyToStage(TargetSession session, String stage, List<Field> fields) throws SQLException {
        return copy(
                session,
                stage,
                fields.stream().map(field -> "c" + field.index()).toList(),
                fields);
    }

    public static CopyStream copy(TargetSession session, String into, List<String> columns, List<Field> fields)
            throws SQLException {
        return new CopyStream(
                session.rowConnection(),
                into,
                columns,
                fields,
                session.dialect().copyOptions());
    }

    /** Refuses a COPY or INSERT that stored more or fewer rows than it got, unless a trigger may be the cause. */
    public void checkCopied(long stored, long sent) {
        if (stored != sent && !fires) {
            throw new NeedsAttentionException(
                    "The target stored %d of %d rows in %s.\nRemove the rule or setting that skips rows there."
                            .formatted(stored, sent, table.name()));
        }
    }

    public static String column(Field field) {
        return "t." + Sql.quote(field.name());
    }

    /** The source may have two keys that the target takes for one. A change to one of them must not reach the other's row. */
    private String matches(Field field, String value) {
        String equal = column(field) + " OPERATOR(" + equality(field) + ") " + value;
        return attribute(field.name()).declared().equatesLoosely()
                ? "%s AND %s::text OPERATOR(pg_catalog.=) %s::text COLLATE pg_catalog.\"C\""
                        .formatted(equal, column(field), value)
                : equal;
    }

    private String equality(Field field) {
        return index.filter(on -> on.columns().contains(field.name()))
                .map(on -> on.equality().get(on.columns().indexOf(field.name())))
                .orElse("pg_catalog.=");
    }

    private TargetTable.Attribute attribute(String name) {
        return requireNonNull(found.attributes().get(name));
    }
}

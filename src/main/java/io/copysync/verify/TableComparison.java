package io.copysync.verify;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.event.Column;
import io.copysync.event.Keeping;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Family;
import io.copysync.postgres.Inheritance;
import io.copysync.postgres.ObjectNames;
import io.copysync.postgres.PgType;
import io.copysync.postgres.SearchPath;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.postgres.TypeSql;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.Field;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.schema.UserTypes;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Compares one table. Where both servers print its values alike, each computes its own checksums. Otherwise the source's
 * rows are staged in the target, which converts them just as it did for the sync.
 */
final class TableComparison {
    /** Floats have been printed in their shortest form since this version. */
    private static final int PRINTS_ALIKE = 12;
    /** A snapshot from before a TRUNCATE or a rewrite sees no rows. */
    private static final String REWRITTEN = Inheritance.TREE + """
            SELECT 1 FROM tree LEFT JOIN pg_class c ON c.oid = id
            WHERE c.relfilenode IS DISTINCT FROM coalesce(pg_relation_filenode(id), 0)""";

    private final SnapshotPair snapshots;
    private final TargetSession session;
    private final Dialect dialect;
    private final SourceTable source;
    private final TablePlan plan;
    private final Table table;
    private final TargetTable found;
    private final Tolerance tolerance;

    /**
     * The differences that the sync's settings allow.
     *
     * @param ownRows whether the target may have rows that the source lacks
     * @param rounding whether a column may hold the source's values rounded
     */
    record Tolerance(boolean ownRows, boolean rounding) {}

    TableComparison(
            SnapshotPair snapshots,
            TargetSession session,
            SourceTable source,
            TablePlan plan,
            TargetTable found,
            Tolerance tolerance) {
        this.snapshots = snapshots;
        this.session = session;
        this.dialect = session.dialect();
        this.source = source;
        this.plan = plan;
        this.table = plan.values();
        this.found = found;
        this.tolerance = tolerance;
    }

    /**
     * Leaves no lock or stage behind.
     *
     * @throws Snapshot.Outdated if the table was altered or truncated after the snapshots
     * @throws SnapshotExpired if the target has given its snapshot up
     */
    Verdict compare() {
        Connection target = snapshots.target();
        try {
            Sql.execute(target, "SAVEPOINT one_table");
            try {
                // A composite's text has no attribute names, so equal text does not show that they are in their places.
                Optional<String> conflict =
                        UserTypes.read(target, table.types()).conflict(target);
                if (conflict.isPresent()) {
                    return Verdict.notCompared(name(), conflict.get());
                }
                SearchPath.openToRead(target);
                Optional<Verdict> inPlace = hasSourcesText()
                        ? snapshots.source().query(source, this::inPlace).flatMap(verdict -> verdict)
                        : Optional.empty();
                Verdict verdict = inPlace.isPresent() ? inPlace.get() : staged();
                Sql.execute(target, SearchPath.PIN);
                if (dialect.has(Dialect.Trait.TRANSACTIONAL_DDL)
                        && Sql.exists(target, REWRITTEN, Sql.quote(table.name()))) {
                    throw new Snapshot.Outdated(name());
                }
                return verdict;
            } finally {
                Connections.discard(() -> Sql.execute(target, "ROLLBACK TO one_table; RELEASE one_table"));
            }
        } catch (SQLException e) {
            return failed(inTarget(), e);
        } catch (RowDigests.Failure e) {
            return failed(String.valueOf(e.getMessage()), e.reason());
        }
    }

    SourceTable source() {
        return source;
    }

    Table targetTable() {
        return table;
    }

    /** Whether each server can compute its own checksum, from one table that is not partitioned. */
    boolean isPlain() {
        return hasSourcesText() && !found.storage().partitioned();
    }

    static boolean printAlike(Connection source, Connection target) throws SQLException {
        String encoding = "SHOW server_encoding";
        return target.getMetaData().getDatabaseMajorVersion() >= PRINTS_ALIKE
                && Sql.text(source, encoding).equals(Sql.text(target, encoding));
    }

    RowDigests inSource(Connection connection, String relation) {
        List<String> names = plan.select(source.table().columnNames());
        List<String> key = IntStream.of(table.keyIndexes()).mapToObj(names::get).toList();
        return new RowDigests(connection, name() + " in the source", relation, names, key, comparable(names));
    }

    RowDigests stored() {
        List<String> columns = table.columnNames();
        return new RowDigests(snapshots.target(), inTarget(), currentRows(), columns, table.key(), comparable(columns));
    }

    /** The two servers may have different search paths, and so print an object's name differently. */
    private boolean hasSourcesText() {
        return hasSourceTypes()
                && !ObjectNames.areIn(table)
                && table.columnNames().stream()
                        .allMatch(column -> attribute(column).printsReliably());
    }

    private Optional<Verdict> inPlace(Connection connection, String relation) throws SQLException {
        return printAlike(connection, snapshots.target())
                ? Optional.of(narrow(inSource(connection, relation)))
                : Optional.empty();
    }

    private Verdict staged() throws SQLException {
        List<Field> fields =
                IntStream.range(0, table.columns().size()).mapToObj(this::field).toList();
        String columns = fields.stream()
                .map(field -> Sql.quote(field.name()) + " " + field.type())
                .collect(joining(", ", "(", ")" + dialect.heapStorage() + dialect.distribution(List.of())));
        return session.schema()
                .withScratchTable(
                        snapshots.target(), columns, (connection, stage) -> staged(connection, stage, fields));
    }

    private Verdict staged(Connection connection, String stage, List<Field> fields) throws SQLException {
        List<String> names = fields.stream().map(Field::name).toList();
        try (CopyStream copy = new CopyStream(connection, stage, names, fields, dialect.copyOptions())) {
            for (Snapshot.Part part : plan.read(snapshots.source(), source, false, 1)) {
                part.read(row -> {
                    try {
                        copy.write(row);
                    } catch (SQLException e) {
                        throw new RowDigests.Failure(inTarget(), e);
                    }
                });
            }
            copy.finish();
        }
        return narrow(new RowDigests(connection, inTarget(), stage, names, table.key(), comparable(names)));
    }

    /** For the columns under one side's names, expressions that print alike if the target takes two values as the same. */
    private Map<String, String> comparable(List<String> names) {
        Map<String, String> expressions = new HashMap<>();
        for (int i = 0; i < names.size(); i++) {
            TargetTable.Attribute attribute = attribute(table.columns().get(i).name());
            String value = Sql.quote(names.get(i));
            expressions.put(
                    names.get(i),
                    attribute.comparable(
                            dialect.has(Dialect.Trait.TRIMS_NUMERICS)
                                    ? TypeSql.withoutTrailingZeros(value, attribute.baseType())
                                    : value));
        }
        return expressions;
    }

    private Field field(int index) {
        Column column = table.columns().get(index);
        TargetTable.Attribute attribute = attribute(column.name());
        Field field = new Field(index, column.name(), attribute.baseType(), attribute.binaryType());
        if (attribute.holdsNamesOf(column)) {
            return field.withShortNames();
        }
        return tolerance.rounding && !table.key().contains(column.name()) ? field.withRounding() : field;
    }

    private Verdict narrow(RowDigests rows) {
        return new ChecksumDiff(rows, stored(), tolerance.ownRows)
                .compare(
                        name(),
                        leadsWithInteger(rows) ? rows.rangesOf(table.key().get(0)) : new ChecksumRanges.OfDigest());
    }

    /** Leaves out the rows of other origins, those that are kept as deleted, and earlier versions. */
    private String currentRows() {
        Keeping keeping = plan.target().keeping();
        return keeping.mirrors()
                ? found.only()
                : "(SELECT * FROM " + found.only() + " AS t WHERE " + KeepingSql.current(keeping) + ") AS t";
    }

    private boolean leadsWithInteger(RowDigests rows) {
        if (table.key().isEmpty()) {
            return false;
        }
        Column column = table.columns().get(table.keyIndexes()[0]);
        TargetTable.Attribute attribute = attribute(column.name());
        return PgType.parse(attribute.baseType()).family() == Family.INTEGER
                && attribute.notNull()
                && !column.nullable()
                && rows.key().get(0).equals(column.name());
    }

    private boolean hasSourceTypes() {
        return !plan.convertsValues()
                && table.columns().stream()
                        .allMatch(column -> attribute(column.name()).type().equals(column.type()));
    }

    private Verdict failed(String label, SQLException cause) {
        if (Set.of("42P01", "42703", "3F000").contains(SqlErrors.state(cause))) {
            throw new Snapshot.Outdated(name());
        }
        // Under snapshot isolation, a conflict in a read means that the snapshot's time has turned out to be unusable.
        if (SqlErrors.state(cause).equals("72000")
                || (SqlErrors.state(cause).equals("40001") && dialect.has(Dialect.Trait.SNAPSHOT_ISOLATION))) {
            throw new SnapshotExpired(cause);
        }
        if (SqlErrors.blamesData(cause)) {
            return Verdict.notCompared(
                    name(), "The target's columns cannot hold one of the source's rows: " + SqlErrors.describe(cause));
        }
        throw SqlErrors.explain("Cannot compare " + label, cause);
    }

    private TargetTable.Attribute attribute(String column) {
        return requireNonNull(found.attributes().get(column));
    }

    private String inTarget() {
        return table.name() + " in the target";
    }

    private TableName name() {
        return source.table().name();
    }
}

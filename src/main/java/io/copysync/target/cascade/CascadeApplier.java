package io.copysync.target.cascade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.TransientException;
import io.copysync.event.ForeignKey;
import io.copysync.event.Keeping;
import io.copysync.event.KeyAction;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.source.Cascade;
import io.copysync.source.CascadeLink;
import io.copysync.source.Collation;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import io.copysync.target.encode.Field;
import io.copysync.target.retention.KeepingSql;
import io.copysync.target.schema.TargetCatalog.IndexStatus;
import io.copysync.target.schema.TargetTable;
import io.copysync.target.write.RowSender;
import io.copysync.target.write.TableSql;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Repeats in the target the foreign key actions that a source performs without logging them, as MySQL does. Each link
 * of a chain of foreign keys is one statement. The keys stay in the server: a stage holds the parents' old values as
 * {@code c0}, {@code c1} and so on, and their new ones as {@code n0}, {@code n1} and so on. Its
 * column {@code k} numbers the cascade that a row belongs to.
 */
public final class CascadeApplier {
    /**
     * A coarse form of a text, which narrows down the texts that the source's collation may take as equal. It ignores
     * case and trailing spaces in ASCII text, and is empty for other text, which may equal anything. The source itself
     * compares the candidates that remain.
     */
    private static final String LIKENESS =
            "(CASE WHEN %1$s::text COLLATE \"C\" ~ '^[ -~]*$' THEN lower(rtrim(%1$s::text) COLLATE \"C\") ELSE '' END)";

    /**
     * The parent rows whose deletes or updates are to be passed along one foreign key.
     *
     * @param changed the positions of the key's columns that changed; empty for a delete
     */
    private record Wave(CascadeLink link, String stage, List<Integer> changed, int depth) {
        ForeignKey key() {
            return link.key();
        }

        KeyAction action() {
            return changed.isEmpty() ? key().onDelete() : key().onUpdate();
        }
    }

    private final TargetSession session;
    private final Map<TableName, TargetTable> children = new HashMap<>();

    /** Those that are being carried out. */
    private List<TargetCascade> cascades = List.of();

    public CascadeApplier(TargetSession session) {
        this.session = session;
    }

    /**
     * Carries out deletes along one foreign key, or a single update, after the parents themselves were changed.
     *
     * @param writer takes the changes to the tables that record times
     */
    public void carryOut(List<TargetCascade> together, CascadedChanges.Writer writer) throws SQLException {
        cascades = together;
        Cascade first = cascades.get(0).cascade();
        ForeignKey key = first.link().key();
        int width = key.childColumns().size();
        Row after = first.after();
        List<Integer> changed = IntStream.range(0, width)
                .filter(i -> after != null && after.get(i) != Row.UNCHANGED)
                .boxed()
                .toList();
        List<Field> fields = new ArrayList<>();
        List<String> columns = new ArrayList<>();
        for (int i = 0; i < 2 * width; i++) {
            TargetTable.Attribute attribute = attribute(key, i % width);
            fields.add(new Field(i, attribute.name(), stagedType(attribute), attribute.binaryType()));
            columns.add((i < width ? "c" : "n") + i % width);
        }
        fields.add(new Field(2 * width, "k", "integer", "int4"));
        columns.add("k");
        List<Row> rows = new ArrayList<>();
        for (TargetCascade cascade : cascades) {
            @Nullable Object[] values = Arrays.copyOf(cascade.cascade().before().values(), 2 * width + 1);
            values[2 * width] = rows.size();
            changed.forEach(i -> values[width + i] = requireNonNull(after).get(i));
            rows.add(Row.of(values));
        }
        String stage = stage(key, 0, 0, rows.size());
        RowSender.copy(TableSql.copy(session, stage, columns, fields), rows);
        // Depth first, so that one stage per depth and key is enough.
        Deque<Wave> waves = new ArrayDeque<>(List.of(new Wave(first.link(), stage, changed, 0)));
        while (!waves.isEmpty()) {
            act(waves.pop(), first.links(), writer).forEach(waves::push);
        }
    }

    /** Changes the child's rows, and returns the further cascades that this causes. */
    private List<Wave> act(Wave wave, List<CascadeLink> links, CascadedChanges.Writer writer) throws SQLException {
        ForeignKey key = wave.key();
        Keeping keeping = target(key).keeping();
        boolean indexed = index(wave.link());
        List<String> conditions = new ArrayList<>(List.of(KeepingSql.current(keeping)));
        Map<String, String> assignments = new LinkedHashMap<>();
        for (int i = 0; i < key.childColumns().size(); i++) {
            String column = "t." + Sql.quote(key.childColumns().get(i));
            conditions.add(column + " OPERATOR(pg_catalog.=) s.c" + i);
            Collation collation = wave.link().collations().get(i);
            if (collation != null) {
                addSpellings(wave, i, collation);
                conditions.add(LIKENESS.formatted(column) + " = " + LIKENESS.formatted("s.c" + i));
            }
            if (wave.action() == KeyAction.SET_NULL || wave.changed().contains(i)) {
                assignments.put(key.childColumns().get(i), wave.action() == KeyAction.SET_NULL ? "NULL" : "s.n" + i);
            }
        }
        String table = child(key).only() + " AS t";
        String matching = wave.stage() + " AS s WHERE " + String.join(" AND ", conditions);
        List<Wave> next = new ArrayList<>();
        for (int i = 0; i < links.size(); i++) {
            if (links.get(i).key().parent().equals(key.child())) {
                stageNext(links.get(i), i, wave.depth() + 1, assignments, table + ", " + matching, indexed)
                        .ifPresent(next::add);
            }
        }
        if (keeping.carriesTimes()) {
            session.transaction().joinByIndex(indexed);
            new CascadedChanges(target(key), assignments)
                    .write(session.rowConnection(), table + ", " + matching, cascades, writer);
            return next;
        }
        String set = assignments.entrySet().stream()
                .map(assignment -> Sql.quote(assignment.getKey()) + " = " + assignment.getValue())
                .collect(joining(", "));
        session.transaction()
                .join(
                        assignments.isEmpty()
                                ? "DELETE FROM " + table + " USING " + matching
                                : "UPDATE " + table + " SET " + set + " FROM " + matching,
                        indexed);
        return next;
    }

    /** Stages, for a key that refers to the child, the rows that are about to be deleted or assigned to. */
    private Optional<Wave> stageNext(
            CascadeLink link, int number, int depth, Map<String, String> assignments, String from, boolean indexed)
            throws SQLException {
        List<String> referred = link.key().parentColumns();
        List<Integer> changed = IntStream.range(0, referred.size())
                .filter(i -> assignments.containsKey(referred.get(i)))
                .boxed()
                .toList();
        KeyAction action =
                assignments.isEmpty() ? link.key().onDelete() : link.key().onUpdate();
        if (action == KeyAction.NONE || changed.isEmpty() != assignments.isEmpty()) {
            return Optional.empty();
        }
        String stage = stage(link.key(), number, depth, 1);
        String values = Stream.concat(
                        referred.stream().map(column -> "t." + Sql.quote(column)),
                        referred.stream().map(column -> assignments.getOrDefault(column, "NULL")))
                .collect(joining(", "));
        long rows = session.transaction()
                .join("INSERT INTO " + stage + " SELECT " + values + ", s.k FROM " + from, indexed);
        return rows == 0 ? Optional.empty() : Optional.of(new Wave(link, stage, changed, depth));
    }

    /** Stages each parent again under every other spelling that the child has for one of its text values. */
    private void addSpellings(Wave wave, int place, Collation collation) throws SQLException {
        ForeignKey key = wave.key();
        String staged = "c" + place;
        String column = "t." + Sql.quote(key.childColumns().get(place));
        String likenesses = "SELECT %s FROM %s".formatted(LIKENESS.formatted(staged), wave.stage());
        boolean anything =
                Sql.exists(session.connection(), likenesses + " WHERE " + staged + " IS NOT NULL INTERSECT SELECT ''");
        String alike =
                anything ? "TRUE" : LIKENESS.formatted(column) + " = ANY (ARRAY(" + likenesses + " UNION SELECT ''))";
        List<String> spellings = texts(
                "SELECT DISTINCT %s::text FROM %s AS t WHERE %1$s IS NOT NULL AND %s EXCEPT SELECT %s::text FROM %s"
                        .formatted(column, child(key).only(), "(" + alike + ")", staged, wave.stage()));
        if (spellings.isEmpty()) {
            return;
        }
        List<String> values =
                texts("SELECT DISTINCT %s::text FROM %s WHERE %1$s IS NOT NULL".formatted(staged, wave.stage()));
        int width = key.childColumns().size();
        for (Map.Entry<String, String> match :
                collation.match(spellings, values).entrySet()) {
            String row = IntStream.range(0, 2 * width)
                    .mapToObj(i -> i == place ? Sql.literal(match.getKey()) : (i < width ? "c" : "n") + i % width)
                    .collect(joining(", "));
            session.execute("INSERT INTO %1$s SELECT %2$s, k FROM %1$s WHERE %3$s = %4$s"
                    .formatted(wave.stage(), row, staged, Sql.literal(match.getValue())));
        }
    }

    /** Returns whether an index finds the child's rows. It creates one if the table is large and the role owns it. */
    private boolean index(CascadeLink link) throws SQLException {
        TargetTable child = child(link.key());
        List<String> columns = link.key().childColumns();
        if (link.collations().isEmpty() && child.indexOn(columns).isPresent()) {
            return true;
        }
        String keys = IntStream.range(0, columns.size())
                .mapToObj(
                        i -> (link.collations().containsKey(i) ? LIKENESS : "%s").formatted(Sql.quote(columns.get(i))))
                .collect(joining(", "));
        String name = "copysync_"
                + UUID.nameUUIDFromBytes((child.name() + keys).getBytes(UTF_8))
                        .toString()
                        .replace("-", "");
        IndexStatus status =
                session.catalog().indexStatus(Map.of(name, child.name())).get(name);
        // A table without a primary key may be stored in a way that takes no index.
        if (status == IndexStatus.WORTH_BUILDING
                && session.dialect().has(Dialect.Trait.TRANSACTIONAL_DDL)
                && child.primaryKey().isPresent()
                && !child.partitioned()) {
            session.schema().run(List.of("CREATE INDEX %s ON %s (%s)".formatted(name, Sql.quote(child.name()), keys)));
            children.remove(child.name());
            return true;
        }
        return status == IndexStatus.PRESENT;
    }

    private String stage(ForeignKey key, int number, int depth, long rows) throws SQLException {
        int width = key.childColumns().size();
        StringJoiner columns = new StringJoiner(", ");
        for (int i = 0; i < 2 * width; i++) {
            columns.add((i < width ? "c" : "n") + i % width + " " + stagedType(attribute(key, i % width)));
        }
        return session.stages().empty("cascade " + depth + " " + number, columns + ", k integer", List.of("c0"), rows);
    }

    /** A parent's text may be longer than any that the child can hold. */
    private static String stagedType(TargetTable.Attribute attribute) {
        return attribute.baseType().startsWith("character varying") ? "text" : attribute.baseType();
    }

    private List<String> texts(String query) throws SQLException {
        return Sql.strings(session.rowConnection(), query);
    }

    private TargetTable.Attribute attribute(ForeignKey key, int place) throws SQLException {
        TargetTable.Attribute attribute =
                child(key).attributes().get(key.childColumns().get(place));
        if (attribute == null) {
            throw new TransientException(key.child() + " was changed in the target while it was being written.");
        }
        return attribute;
    }

    private Table target(ForeignKey key) {
        return cascades.get(0).table(key.child());
    }

    private TargetTable child(ForeignKey key) throws SQLException {
        TableName name = target(key).name();
        TargetTable table = children.get(name);
        if (table == null) {
            table = session.table(name)
                    .orElseThrow(() ->
                            new TransientException(name + " was dropped in the target while it was being written."));
            children.put(name, table);
        }
        return table;
    }
}

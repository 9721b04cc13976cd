package io.copysync.target.remask;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.copysync.event.Column;
import io.copysync.event.Keep;
import io.copysync.event.Keeping;
import io.copysync.event.Row;
import io.copysync.event.Table;
import io.copysync.event.TableShare;
import io.copysync.origin.Tenancy;
import io.copysync.postgres.Sql;
import io.copysync.shape.mask.HeldMasks;
import io.copysync.shape.mask.Mask;
import io.copysync.state.KeepingStore;
import io.copysync.target.Alterations;
import io.copysync.target.TargetSession;
import io.copysync.target.encode.CopyStream;
import io.copysync.target.encode.Field;
import io.copysync.target.schema.TargetTable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Masks the values that one share of a table holds, in place. They are masked in copysync, so the target never learns the
 * secret, and they travel by COPY, so no statement or log has them.
 */
final class StoredValues {
    private static final Logger LOG = LoggerFactory.getLogger(StoredValues.class);
    private static final String STAGE = "remask";
    private static final String STAGE_COLUMNS = "stored text, masked text";
    private static final List<Field> FIELDS =
            List.of(new Field(0, "stored", "text", "text"), new Field(1, "masked", "text", "text"));
    private static final int VALUES_PER_FETCH = 2_000;

    /** A longer value and what it becomes may not fit one page together. */
    private static final int WIDE_VALUE_BYTES = 2_000;

    private final TargetSession session;
    private final TargetTable found;
    private final List<String> key;
    private final String table;
    private final @Nullable String origin;
    private final String own;

    StoredValues(TargetSession session, TableShare share, TargetTable found, List<String> key) {
        this.origin = share.origin();
        this.session = session;
        this.found = found;
        this.key = key;
        this.table = found.only() + " AS t";
        Tenancy tenancy = Tenancy.of(share);
        this.own = tenancy.canTellRowsIn(found.attributes().keySet()) ? tenancy.rows() : "false";
    }

    /** Whether the text of some value of a column matches a regular expression. */
    boolean anyMatches(String column, String form) throws SQLException {
        return Sql.exists(
                session.rowConnection(),
                "SELECT 1 FROM %s WHERE %s AND %s ~ %s LIMIT 1".formatted(table, own, text(column), Sql.literal(form)));
    }

    /** Lets a column take the mask's results. Takes whether a copy could restore the rows, which a refusal tells. */
    void makeFit(String column, Mask mask, boolean replaceable) throws SQLException {
        TargetTable.Attribute attribute = requireNonNull(found.attributes().get(column));
        boolean nulls = Mask.givesNull(mask.label());
        Table wanted = new Table(found.name(), nulls ? List.of() : List.of(Column.of(column, "text")), List.of())
                .keeping(new Keeping(replaceable ? Keep.CURRENT : Keep.DELETED, false, origin));
        List<String> statements =
                new ArrayList<>(Alterations.plan(session, wanted, found, nulls ? List.of(column) : List.of()));
        if (statements.isEmpty() && !nulls && !attribute.type().equals(attribute.baseType())) {
            // A domain over text may refuse what the mask gives.
            statements.add(Sql.alterColumn(found.name(), column) + "TYPE text");
        }
        for (String statement : statements) {
            LOG.info("In the target: {}", statement);
            session.schema().changeExclusively(found.name(), () -> session.execute(statement));
        }
        session.schema().prepare(() -> {
            String wide = "SELECT 1 FROM %s WHERE %s AND pg_catalog.octet_length(%s) > %d LIMIT 1"
                    .formatted(table, own, text(column), WIDE_VALUE_BYTES);
            if (Sql.exists(session.rowConnection(), wide)) {
                session.stages().prepareWide(STAGE, STAGE_COLUMNS);
            } else {
                session.stages().prepare(STAGE, STAGE_COLUMNS);
            }
        });
    }

    /** Returns how many values it has changed. */
    long remask(String column, Mask mask, HeldMasks held) throws SQLException {
        String update = "UPDATE %s SET %s%s = "
                .formatted(
                        table, hasTimestamps() ? "_synced_at = pg_catalog.clock_timestamp(), " : "", Sql.quote(column));
        session.transaction().joinByIndex(false);
        long rows;
        if (Mask.givesNull(mask.label())) {
            rows = session.execute(update + "NULL WHERE %s AND %s IS NOT NULL".formatted(own, text(column)));
        } else {
            String stage = stageReplacements(column, mask, held);
            if (key.contains(column) && !held.all().isEmpty()) {
                removeSuperseded(column, stage);
            }
            rows = session.execute(
                    update + "s.masked FROM %s AS s WHERE %s AND %s = s.stored".formatted(stage, own, text(column)));
        }
        if (rows > 0) {
            LOG.info("Masked {} of the values that {}.{} had in the target", rows, found.name(), column);
        }
        return rows;
    }

    private boolean hasTimestamps() throws SQLException {
        return found.attributes().containsKey(Keeping.SYNCED_AT)
                && new KeepingStore(session.state())
                        .read(session.connection()).values().stream()
                                .anyMatch(entry -> entry.table().equals(found.name()) && entry.hasTimestamps());
    }

    /** Stages each value that changes, beside what it becomes. */
    private String stageReplacements(String column, Mask mask, HeldMasks held) throws SQLException {
        String stage = session.stages().empty(STAGE, STAGE_COLUMNS, List.of(), 0);
        try (Statement query = session.rowConnection().createStatement()) {
            query.setFetchSize(VALUES_PER_FETCH);
            try (ResultSet values = query.executeQuery(
                    "SELECT DISTINCT %s FROM %s WHERE %s AND %1$s IS NOT NULL".formatted(text(column), table, own))) {
                // The connection cannot fetch during a COPY, so each fetch has a COPY of its own.
                List<Row> replacements = new ArrayList<>();
                while (values.next()) {
                    String stored = values.getString(1);
                    String masked = held.remask(stored, mask);
                    if (!stored.equals(masked)) {
                        replacements.add(Row.of(stored, masked));
                    }
                    if (replacements.size() == VALUES_PER_FETCH) {
                        copy(replacements, stage);
                    }
                }
                copy(replacements, stage);
            }
        }
        session.schema().analyzeBeforeCommit(stage);
        return stage;
    }

    /** Sends the rows, and clears the list. */
    private void copy(List<Row> rows, String stage) throws SQLException {
        try (CopyStream copy = new CopyStream(
                session.connection(),
                stage,
                List.of("stored", "masked"),
                FIELDS,
                session.dialect().copyOptions())) {
            for (Row row : rows) {
                copy.write(row);
            }
            copy.finish();
        }
        rows.clear();
    }

    /** A row that is there under both its clear and its hashed key was written under the hashed one later. */
    private void removeSuperseded(String column, String stage) throws SQLException {
        String restOfKey = key.stream()
                .filter(other -> !other.equals(column) && found.attributes().containsKey(other))
                .map(other -> " AND later.%s::text = t.%1$s::text".formatted(Sql.quote(other)))
                .collect(joining());
        session.execute(
                "DELETE FROM %s USING %s AS s, %s AS later WHERE %s AND %s = s.stored AND later.%s::text = s.masked%s"
                        .formatted(table, stage, found.only(), own, text(column), Sql.quote(column), restOfKey));
    }

    /** Under the column's own collation, different texts might count as one. */
    private static String text(String column) {
        return "(t." + Sql.quote(column) + "::text COLLATE \"C\")";
    }
}

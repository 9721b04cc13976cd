package io.copysync.cutover;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Affects;
import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.cutover.gate.CutoverState;
import io.copysync.event.TableName;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.Connections;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.target.TargetSession;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.postgresql.copy.CopyIn;
import org.postgresql.copy.CopyOut;

/** The rows of unlogged tables, and those rows of an extension's tables that the extension declares to be the user's. */
final class UnloggedTables implements Unlogged {
    private static final String TABLES = """
            SELECT n.nspname, c.relname, coalesce(e.condition, '') AS condition, e.relid IS NOT NULL AS of_extension,
              ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
                AND attgenerated = '' ORDER BY attnum) AS columns
            FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
            LEFT JOIN (SELECT e.* FROM pg_extension, unnest(extconfig, extcondition) e (relid, condition)) e ON e.relid = c.oid
            WHERE c.relkind = 'r' AND n.nspname !~ '^(pg_|copysync$)' AND (e.relid IS NOT NULL OR c.relpersistence = 'u'
              AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE classid = c.tableoid AND objid = c.oid AND deptype = 'e'))
            ORDER BY c.oid""";

    /** @param condition starts with WHERE, or is empty */
    private record Rows(TableName table, String condition, List<String> columns, boolean ofExtension) {
        String from() {
            return " FROM ONLY " + Sql.quote(table) + " " + condition;
        }
    }

    private final Connection source;
    private final TargetSession target;
    private final ShapeRules rules;

    UnloggedTables(Connection source, TargetSession target, ShapeRules rules) {
        this.source = source;
        this.target = target;
        this.rules = rules;
    }

    @Override
    public Map<String, String> stamps() throws SQLException {
        Map<String, String> stamps = new HashMap<>();
        for (Rows rows : tables(true)) {
            stamps.put(
                    rows.table().toString(),
                    Sql.text(
                            source,
                            "SELECT concat(count(*), '/', sum(xmin::text::bigint))"
                                    + rows.from().replace("?", "??")));
        }
        return stamps;
    }

    @Override
    public String summary() throws SQLException {
        List<TableName> names = tables(true).stream().map(Rows::table).toList();
        return names.isEmpty() ? "" : "the rows of " + Quantities.names(names);
    }

    @Override
    public List<String> leftBehind() throws SQLException {
        return tables(false).stream()
                .map(rows -> "The rows of " + rows.table()
                        + " are in no log. They are carried only into a table of that name, and"
                        + " only if no setting changes names or values. Copy them yourself if they are needed.")
                .toList();
    }

    /** One transaction takes all tables, which may refer to each other. */
    @Override
    public void carry() throws SQLException {
        List<Rows> tables = new ArrayList<>();
        for (Rows rows : tables(true)) {
            if (!rows.ofExtension() || hasRows(source, rows) || mayEmpty(rows)) {
                claim(rows);
                tables.add(rows);
            }
        }
        for (int i = tables.size() - 1; i >= 0; i--) {
            target.execute("DELETE" + tables.get(i).from());
        }
        for (Rows rows : tables) {
            String columns = Sql.quote(rows.columns());
            CopyOut out = PgDriver.copyApi(source).copyOut("COPY (SELECT " + columns + rows.from() + ") TO STDOUT");
            CopyIn in = PgDriver.copyApi(target.rowConnection())
                    .copyIn("COPY " + Sql.quote(rows.table()) + " (" + columns + ") FROM STDIN WITH (FORMAT text"
                            + target.dialect().copyOptions() + ")");
            try {
                for (byte[] row = out.readFromCopy(); row != null; row = out.readFromCopy()) {
                    in.writeToCopy(row, 0, row.length);
                }
                in.endCopy();
            } finally {
                if (in.isActive()) {
                    Connections.discard(in::cancelCopy);
                }
            }
        }
        for (Rows rows : tables) {
            target.schema().analyze(Sql.quote(rows.table()));
        }
    }

    @Override
    public void rehearse() throws SQLException {
        carry();
    }

    /** An extension that came with the dump holds only the rows that its own script has put there. */
    private void claim(Rows rows) throws SQLException {
        CutoverState state = new CutoverState(target);
        String name = Sql.quote(rows.table());
        boolean replaceable = state.owns(name)
                || target.settings().get(Keys.EXISTING_ROWS) == Keys.ExistingRows.REPLACE
                || (rows.ofExtension()
                        && target.settings().get(MigrationKeys.OBJECTS) == MigrationKeys.TargetObjects.ALL);
        if (!replaceable && hasRows(target.rowConnection(), rows)) {
            throw new NeedsAttentionException(
                    rows.table() + " holds rows in the target that this sync did not put there."
                            + "\nReplace them with the source's:  --set snapshot.existing-rows=replace"
                            + "\nor leave the table out:          --set tables.exclude=" + rows.table());
        }
        state.claim(name);
    }

    /** An extension's table belongs to a superuser. Where the source has nothing to carry, no right to it is needed. */
    private boolean mayEmpty(Rows rows) throws SQLException {
        return Sql.exists(
                target.connection(), """
                SELECT 1 FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
                WHERE nspname = ? AND relname = ? AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'DELETE')""", rows.table().schema(), rows.table().name());
    }

    private static boolean hasRows(Connection connection, Rows rows) throws SQLException {
        return Sql.exists(connection, "SELECT 1 FROM (SELECT 1" + rows.from().replace("?", "??") + ") found LIMIT 1");
    }

    private List<Rows> tables(boolean carried) throws SQLException {
        // These rows bypass the tables' plans, so no mask or exclusion would apply to them.
        boolean unchanged = target.settings().keysAffecting(Affects.ANYTHING).isEmpty();
        List<Rows> tables = new ArrayList<>();
        for (Rows rows : Sql.list(
                source,
                TABLES,
                row -> new Rows(
                        new TableName(row.getString(1), row.getString(2)),
                        row.getString("condition"),
                        Sql.texts(row, "columns"),
                        row.getBoolean("of_extension")))) {
            if (rules.wouldInclude(rows.table())
                    && !rows.columns().isEmpty()
                    && carried == (unchanged && target.table(rows.table()).isPresent())) {
                tables.add(rows);
            }
        }
        return tables;
    }
}

package io.copysync.migrate;

import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.migrate.SchemaDiff.Step;
import io.copysync.migrate.SchemaDiff.Verb;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Attaches and detaches partitions. Where that moves or removes rows, their table is copied again. */
final class PartitionSteps {
    private static final String ROWS_DO_NOT_FIT = "23514";

    private static final String NAME = "((?:\"[^\"]*+\"|[^\" ])++)";
    private static final Pattern ATTACH = Pattern.compile("ALTER TABLE ONLY " + NAME + " ATTACH PARTITION " + NAME);

    /** Takes the parent and the partition. There are none while the parent has yet to get one of the partition's columns. */
    private static final String COLUMNS_OF_PARENT = """
        WITH tables AS (SELECT to_regclass(?) AS parent, to_regclass(?) AS child),
        columns AS (SELECT * FROM pg_attribute, tables WHERE attrelid IN (parent, child) AND attnum > 0 AND NOT attisdropped)
        SELECT format(CASE WHEN c.attname IS NULL THEN 'ALTER TABLE %s ADD %I %s%s%s' ELSE 'ALTER TABLE %s ALTER %I TYPE %s%s' END,
          p.child, p.attname, format_type(p.atttypid, p.atttypmod),
          (SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation WHERE oid = p.attcollation),
          (SELECT ' GENERATED ALWAYS AS (' || pg_get_expr(adbin, adrelid) || ') STORED' FROM pg_attrdef
           WHERE (adrelid, adnum) = (p.attrelid, p.attnum) AND to_jsonb(p) ->> 'attgenerated' = 's'))
        FROM columns p LEFT JOIN columns c ON c.attrelid = c.child AND c.attname = p.attname
        WHERE p.attrelid = p.parent AND (c.atttypid, c.atttypmod) IS DISTINCT FROM (p.atttypid, p.atttypmod)
          AND NOT EXISTS (SELECT attname FROM columns WHERE attrelid = child EXCEPT SELECT attname FROM columns WHERE attrelid = parent)
        ORDER BY p.attnum""";

    private static final Pattern ATTACH_INDEX = Pattern.compile("ALTER INDEX " + NAME + " ATTACH PARTITION " + NAME);

    /** Takes the wanted index, its parent, and the id of its partition. */
    private static final String RENAME_OF_ATTACHED_INDEX = """
        SELECT format('ALTER INDEX %s RENAME TO %I', indexrelid::regclass, (parse_ident(wanted))[2])
        FROM (SELECT ?::text AS wanted) w, pg_inherits JOIN pg_index ON indexrelid = inhrelid
        JOIN pg_class c ON c.oid = indrelid JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE inhparent = to_regclass(?) AND 'table ' || nspname || '.' || relname = ? AND to_regclass(wanted) IS NULL""";

    private final TargetSession session;
    private final SchemaDiff diff;
    private final StepRunner runner;
    private final Map<TableShare, TableState> states;

    /** Keeps the states up to date, which are by target name. */
    PartitionSteps(TargetSession session, SchemaDiff diff, Map<TableShare, TableState> states) {
        this.session = session;
        this.diff = diff;
        this.runner = new StepRunner(session, diff);
        this.states = states;
    }

    /**
     * Returns why the target has refused the step, if it has.
     *
     * @param indexed whether the parent may have its indexes already
     */
    Optional<SQLException> run(Step step, boolean indexed) {
        if (step.verb() != Verb.CREATE) {
            ObjectLedger.Entry stored = step.stored();
            copyAgain(stored == null ? step.object().table() : stored.table());
            if (leavesOwnTree(step) && dropTable(step)) {
                return Optional.empty();
            }
            return step.verb() == Verb.DROP ? runner.run(step) : runner.dropForNow(step, () -> {});
        }
        if (wasOwnTable(step) && dropTable(step)) {
            copyAgain(step.object().table());
            return Optional.empty();
        }
        if (indexed) {
            // The server would otherwise create the partition's indexes, under names of its own choice.
            diff.steps().stream()
                    .filter(part -> part.verb() == Verb.CREATE && StepReadiness.SCAN.contains(part.kind()))
                    .filter(part ->
                            Objects.equals(part.object().parent(), step.object().parent()))
                    .forEach(runner::run);
        }
        Optional<SQLException> refusal = runner.run(step, () -> fitToParent(step));
        if (refusal.filter(cause -> SqlErrors.state(cause).equals(ROWS_DO_NOT_FIT))
                .isEmpty()) {
            return refusal;
        }
        // The stream has yet to move rows out of the default partition, or out of the table that is attached.
        copyAgain(step.object().table());
        return runner.run(step, () -> {
            runner.execute(Objects.toString(step.object().alter(), ""));
            fitToParent(step);
        });
    }

    /**
     * Gives the source's name to each index of a partition that is attached under another, since the server lets none be
     * dropped. Returns whether there was any.
     */
    boolean renameIndexes() {
        boolean any = false;
        for (Step step : diff.steps()) {
            Matcher attach = ATTACH_INDEX.matcher(step.object().create());
            if (step.verb() == Verb.CREATE && attach.lookingAt()) {
                for (String rename : session.call(
                        "Cannot read the target's indexes",
                        () -> Sql.strings(
                                session.connection(),
                                RENAME_OF_ATTACHED_INDEX,
                                attach.group(2),
                                attach.group(1),
                                Objects.toString(step.object().parent(), "")))) {
                    any |= runner.alter(step, rename).isEmpty();
                }
            }
        }
        return any;
    }

    /** Drops a table that the sync has made, if the source's has another partition key or none. Returns whether it did. */
    boolean dropIfPartitionedOtherwise(TableName name) {
        String id = SchemaObject.tableId(name);
        ObjectLedger.Entry entry = diff.ledger().get(id);
        if (entry == null || !isPartitionedOtherwise(diff, name) || !isOwnTree(id)) {
            return false;
        }
        // Its state would else pass the new table off as the source's old one, which may live on under another name.
        TableShare share = TableShare.whole(name);
        boolean dropped = runner.run(SchemaDiff.dropOf(entry), () -> new TableStateStore(session).remove(share))
                .isEmpty();
        if (dropped) {
            states.remove(share);
        }
        return dropped;
    }

    /** Words why a step that should have come before the rows is still open, with the fix. */
    static String whyOpen(Step step, SchemaDiff diff) {
        TableName root = step.object().table();
        return isPartitionedOtherwise(diff, root)
                ? root + " is partitioned in another way in the target. Drop it there, and the sync creates it anew."
                : "Its rows could not be placed. Copy the tables again:  copysync resync";
    }

    private static boolean isPartitionedOtherwise(SchemaDiff diff, @Nullable TableName table) {
        String id = SchemaObject.tableId(table);
        return diff.equalInBoth(id)
                .map(SchemaObject::definition)
                .filter(key -> !diff.target().definition(id).orElse(key).equals(key))
                .isPresent();
    }

    /** Whether the sync has made every partition of the tree that the target's partition is in. */
    private boolean leavesOwnTree(Step step) {
        TableName root = diff.target().find(step.id()).map(SchemaObject::table).orElse(null);
        return root != null && madeAllPartitions(root);
    }

    /** Whether the table to attach is one that the sync has made as no partition, and is not copying now. */
    private boolean wasOwnTable(Step step) {
        String id = Objects.toString(step.object().parent(), "");
        TableName name = diff.target().find(id).map(SchemaObject::table).orElse(null);
        TableState state = name == null ? null : states.get(TableShare.whole(name));
        return (state == null || !state.isCopying()) && isOwnTree(id);
    }

    /** Whether the sync has made the table with this id as no partition, and all the partitions that it has. */
    private boolean isOwnTree(String id) {
        SchemaObject table = diff.target().find(id).orElse(null);
        TableName name = table == null ? null : table.table();
        return table != null
                && name != null
                && madeAllPartitions(name)
                && session.call(
                        "Cannot read the target's tables", () -> new MadeColumns(session).areMade(List.of(table)));
    }

    private boolean madeAllPartitions(TableName root) {
        return diff.target().objects().stream()
                .filter(object -> object.id().startsWith("table ") && root.equals(object.table()))
                .filter(table -> !table.id().equals(SchemaObject.tableId(root)))
                .map(partition -> diff.ledger().get(partition.id()))
                .allMatch(entry -> entry != null && !entry.adopted());
    }

    /**
     * A table's columns and constraints go their own ways while it is outside its tree, and its rows are copied again anyway.
     * So it is dropped, and created anew if the source has it. Returns false if something of the target's own depends on it.
     */
    private boolean dropTable(Step step) {
        ObjectLedger.Entry table = diff.ledger().get(step.object().parent());
        return table != null && runner.run(SchemaDiff.dropOf(table)).isEmpty();
    }

    /** The target's parent keeps the columns that the source has dropped, and for a time their wider types. */
    private void fitToParent(Step step) throws SQLException {
        Matcher attach = ATTACH.matcher(step.object().create());
        if (attach.find()) {
            for (String statement :
                    Sql.strings(session.connection(), COLUMNS_OF_PARENT, attach.group(1), attach.group(2))) {
                runner.execute(statement);
            }
        }
    }

    /** If someone has dropped a table or partition in the target, the sync would take the one that this step creates for it. */
    void noteLostRows(Step step) {
        TableName root = step.object().table();
        if (step.verb() == Verb.CREATE
                && step.kind() == Kind.TABLE
                && (step.stored() != null || step.id().equals(SchemaObject.tableId(root)))) {
            copyAgain(root, "it was missing in the target");
        }
    }

    private void copyAgain(@Nullable TableName table) {
        copyAgain(table, "its partitions have changed");
    }

    private void copyAgain(@Nullable TableName table, String reason) {
        TableState state = table == null ? null : states.get(TableShare.whole(table));
        if (state != null && state.flows()) {
            TableState marked = state.needsCopy(reason);
            session.run(TableStateStore.STORING, () -> new TableStateStore(session).put(marked));
            states.put(marked.target(), marked);
        }
    }
}

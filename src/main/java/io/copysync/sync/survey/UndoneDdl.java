package io.copysync.sync.survey;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.target.Rename;
import io.copysync.target.schema.ColumnConflict;
import io.copysync.target.schema.SchemaChange;
import io.copysync.target.schema.UserTypes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A stop rolls back the DDL that came before it in its transaction, while its SQL expects the new names and no old key.
 * This adds the statements under which that SQL runs. The last of them restore the old names, which the stored state has.
 */
final class UndoneDdl {
    private UndoneDdl() {}

    /** Takes the table's name in its stored state. */
    static NeedsAttentionException explain(NeedsAttentionException stop, TableName stored, SchemaChange change) {
        TableName table = change.table().name();
        List<Rename> renames = new ArrayList<>();
        if (!stored.equals(table)) {
            renames.add(new Rename.OfTable(stored, table));
        }
        change.columns().renames().forEach((from, to) -> renames.add(new Rename.OfColumn(table, from, to)));
        List<String> before = new ArrayList<>();
        List<String> after = new ArrayList<>();
        if (!stored.schema().equals(table.schema())) {
            before.add(UserTypes.createSchema(table.schema()));
        }
        for (Rename rename : renames) {
            before.addAll(rename.statements());
            after.addAll(
                    0,
                    rename.reversed().statements().stream()
                            .map(UndoneDdl::unlessGone)
                            .toList());
        }
        Optional<ColumnConflict> conflict = ColumnConflict.in(stop);
        if (conflict.filter(ColumnConflict::discards).isPresent()) {
            before.addAll(change.keyDrop());
        }
        if (before.isEmpty()) {
            return stop;
        }
        return new NeedsAttentionException(
                stop.getMessage()
                        + "\nThe target has yet to follow the source's other changes to the table, so that SQL needs more."
                        + "\nRun before it:  " + script(before)
                        + (after.isEmpty() ? "" : "\nand after it:   " + script(after)),
                conflict.isPresent() ? conflict.get().between(script(before), script(after)) : stop);
    }

    /** The stop's SQL may have freed the name that is to be changed back. */
    private static String unlessGone(String rename) {
        return "DO "
                + Sql.literal(
                        "BEGIN " + rename + "; EXCEPTION WHEN undefined_column OR undefined_table THEN NULL; END");
    }

    private static String script(List<String> statements) {
        return statements.stream().map(statement -> statement + ";").collect(joining(" "));
    }
}

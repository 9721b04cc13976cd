package io.copysync.sync.survey;

import io.copysync.NeedsAttentionException;
import io.copysync.event.TableName;
import io.copysync.target.Rename;
import io.copysync.target.schema.ColumnConflict;
import io.copysync.target.schema.SchemaChange;
import io.copysync.target.schema.UserTypes;
import java.util.ArrayList;
import java.util.List;

/**
 * A stop rolls back the renames that came before it in its transaction, while its SQL has the new names. This adds the
 * statements under which that SQL runs. The last of them restore the old names, which the stored state has.
 */
final class UndoneRenames {
    private UndoneRenames() {}

    /** Takes the table's name in its stored state. */
    static NeedsAttentionException explain(NeedsAttentionException stop, TableName stored, SchemaChange change) {
        TableName table = change.table().name();
        List<Rename> renames = new ArrayList<>();
        if (!stored.equals(table)) {
            renames.add(new Rename.OfTable(stored, table));
        }
        change.renames().forEach((from, to) -> renames.add(new Rename.OfColumn(table, from, to)));
        if (renames.isEmpty()) {
            return stop;
        }
        List<String> before = new ArrayList<>();
        List<String> after = new ArrayList<>();
        if (!stored.schema().equals(table.schema())) {
            before.add(UserTypes.createSchema(table.schema()));
        }
        for (Rename rename : renames) {
            before.addAll(rename.statements());
            after.addAll(0, rename.reversed().statements());
        }
        return new NeedsAttentionException(
                stop.getMessage()
                        + "\nThe target has yet to get the source's new names, so SQL that uses them needs more."
                        + "\nRun before it:  " + script(before) + "\nand after it:   " + script(after),
                stop.getCause() instanceof ColumnConflict conflict
                        ? conflict.between(script(before), script(after))
                        : stop);
    }

    private static String script(List<String> statements) {
        return String.join("; ", statements) + ";";
    }
}

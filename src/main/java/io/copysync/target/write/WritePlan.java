package io.copysync.target.write;

import io.copysync.event.Row;
import io.copysync.merge.Folded;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * What to write to one table, in the order of the components. Each list becomes one statement, or a few for moves.
 *
 * @param deletes rows to delete by their keys. Without a key, each deletes one equal row
 * @param moves rows that get a new key and must keep something: an omitted value, or a column that only the target has
 * @param patches rows that omit values, and so must exist
 * @param upserts whole rows to update, or to insert if they are missing
 * @param inserts rows whose keys are known to be free by now
 */
record WritePlan(
        boolean truncate,
        List<Row> deletes,
        List<Folded.Move> moves,
        List<Row> patches,
        List<Row> upserts,
        List<Row> inserts) {

    /** What is known about the table and the target. */
    enum Condition {
        /** A key that the source inserted may be in the table already. */
        KEYS_MAY_EXIST,
        /** A trigger or a column of the target's own would notice if a row were deleted and inserted anew. */
        UPDATE_IN_PLACE,
        /** Deleting and inserting a row is faster than updating it, or an UPDATE could not set all its columns. */
        PREFER_REPLACE
    }

    static WritePlan of(Folded folded, Set<Condition> conditions) {
        boolean inPlace = conditions.contains(Condition.UPDATE_IN_PLACE);
        boolean keysMayExist = conditions.contains(Condition.KEYS_MAY_EXIST);
        List<Row> deletes = new ArrayList<>(folded.deletes());
        List<Folded.Move> moves = new ArrayList<>();
        List<Row> patches = new ArrayList<>();
        List<Row> upserts = new ArrayList<>();
        List<Row> inserts = new ArrayList<>();
        for (Row row : folded.updates()) {
            (row.isWhole() ? upserts : patches).add(row);
        }
        List<Row> newRows = keysMayExist ? upserts : inserts;
        newRows.addAll(folded.inserts());
        for (Folded.Move move : folded.moves()) {
            if (move.to().isWhole() && !inPlace) {
                deletes.add(move.from());
                newRows.add(move.to());
            } else {
                moves.add(move);
            }
        }
        // Replacing also lets two rows swap a unique value. It would delete a row that a move has yet to take away.
        if (!inPlace && moves.isEmpty() && (keysMayExist || conditions.contains(Condition.PREFER_REPLACE))) {
            deletes.addAll(upserts);
            inserts.addAll(upserts);
            upserts.clear();
        }
        return new WritePlan(folded.truncated(), deletes, moves, patches, upserts, inserts);
    }
}

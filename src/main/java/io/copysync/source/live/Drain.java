package io.copysync.source.live;

import io.copysync.event.Change;
import io.copysync.source.Intake;

/**
 * Takes the changes of a table that keeps its past, and that must be copied or has left the source. A copy follows, so the
 * stream does not end where it doubts the table's rows. It passes on what it can read, in the shape in which that was
 * logged, and reports the rest. Only the stream's thread calls this.
 */
public interface Drain {
    /** The reason for a gap in which changes are applied by a key column that holds another column's values in the target. */
    String DISPLACED_KEY = "another column has taken the name of its key";

    /** Whether the table is to be read as {@link LiveSource#asStored} describes it, and only under that name. */
    boolean hasDeparted();

    /** Whether a rule hid a column of this name when the table was last in step, or does so now. */
    boolean hides(String column);

    /**
     * Takes a change in place of {@link Intake#change}. Its table has the key that identified the rows, and today's columns
     * in their order, each with the type that it was logged with. The columns that have been dropped since come last.
     * An update omits no value that its old row has.
     */
    void change(Change change);

    /** Tells that the table's past lacks something of the current transaction. The reason is stored, so it quotes no value. */
    void missed(String why);
}

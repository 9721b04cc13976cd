package io.copysync.source.mysql.binlog;

import io.copysync.source.live.Ending;

/** Ends a stream, since the log does not tell for certain what became of a table's rows. */
final class CopyNeeded extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String tableId;

    CopyNeeded(BinlogTable table, String why) {
        super(why, null, false, false);
        this.tableId = table.id;
    }

    Ending ending() {
        return new Ending.CopyAgain(tableId, String.valueOf(getMessage()));
    }
}

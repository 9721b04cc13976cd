package io.copysync;

import io.copysync.event.TableName;
import java.util.ArrayList;

/** A person must act, and a restart will not help. The command line exits with 3. */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know that Javadoc allows @hidden on members.
public final class NeedsAttentionException extends CopySyncException {
    private static final long serialVersionUID = 1L;

    private final ArrayList<TableName> tables = new ArrayList<>();

    public NeedsAttentionException(String message) {
        super(message, null);
    }

    public NeedsAttentionException(String message, Throwable cause) {
        super(message, cause);
    }

    /**
     * Notes a table whose row may have caused this, and returns this.
     *
     * @hidden
     */
    public NeedsAttentionException inRowOf(TableName name) {
        tables.add(name);
        return this;
    }

    /**
     * Whether a row of this table has caused it.
     *
     * @hidden
     */
    public boolean isInRowOf(TableName name) {
        return tables.contains(name) || (getCause() instanceof NeedsAttentionException cause && cause.isInRowOf(name));
    }
}

package io.copysync;

import io.copysync.event.TableName;
import org.jspecify.annotations.Nullable;

/** A person must act, and a restart will not help. The command line exits with 3. */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know that Javadoc allows @hidden on members.
public final class NeedsAttentionException extends CopySyncException {
    private static final long serialVersionUID = 1L;

    private transient @Nullable TableName table;

    public NeedsAttentionException(String message) {
        super(message, null);
    }

    public NeedsAttentionException(String message, Throwable cause) {
        super(message, cause);
    }

    /**
     * Notes the table whose row has caused this, and returns this.
     *
     * @hidden
     */
    public NeedsAttentionException inRowOf(TableName name) {
        table = name;
        return this;
    }

    /**
     * Whether a row of this table has caused it.
     *
     * @hidden
     */
    public boolean isInRowOf(TableName name) {
        return name.equals(table);
    }
}

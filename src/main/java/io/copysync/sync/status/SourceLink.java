package io.copysync.sync.status;

import io.copysync.NeedsAttentionException;
import io.copysync.postgres.Connections;
import io.copysync.source.live.LiveSource;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A connection to the source for questions about its log. It is made when needed, and made anew after a failure. Not thread-safe. */
public final class SourceLink implements AutoCloseable {
    private final Supplier<LiveSource> opener;
    private @Nullable LiveSource source;

    public SourceLink(Supplier<LiveSource> opener) {
        this.opener = opener;
    }

    /** Refuses a source that has another identity than the given one, since its positions mean something else. */
    <T> T ask(@Nullable String identity, Function<LiveSource, T> question) {
        try {
            LiveSource open = source;
            if (open == null) {
                open = opener.get();
                source = open;
                if (identity != null && !identity.equals(open.identity())) {
                    throw new NeedsAttentionException(
                            "This sync reads " + identity + ", and source.url leads to " + open.identity() + ".");
                }
            }
            return question.apply(open);
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    @Override
    public void close() {
        Connections.discard(source);
        source = null;
    }
}

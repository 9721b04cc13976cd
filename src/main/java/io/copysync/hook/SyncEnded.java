package io.copysync.hook;

import io.copysync.NeedsAttentionException;

/** Ends a run that meets a {@link SyncEnd}. That is a success for a service which was running, and a refusal for any other. */
public final class SyncEnded extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final String news;

    public SyncEnded(SyncEnd end) {
        super(end.refusal().toString());
        this.news = end.news();
    }

    public String news() {
        return news;
    }

    public NeedsAttentionException asRefusal() {
        return new NeedsAttentionException(String.valueOf(getMessage()), this);
    }
}

package io.copysync.source;

import io.copysync.event.Position;
import org.jspecify.annotations.Nullable;

/** An intake that only looks at changes. It has no target, and never blocks. */
public interface LogObserver extends Intake {

    @Override
    default void remember(String key, @Nullable String note) {}

    @Override
    default void commit(Position position) {}

    @Override
    default void committedAt(long epochMillis) {}

    @Override
    default void whileBlocked(Runnable keepAlive) {}
}

/**
 * Supervises a live sync: it starts runs, retries them, and decides what each does next.
 *
 * <p>An error of the connection, of resources or of concurrency ends the run. {@code RetryPolicy} starts the next one
 * from the stored state, after a pause that doubles from 200 ms to 10 s. A service tries for ever.
 * {@code --until-caught-up} gives up after two minutes without progress, and a sync that has never connected after ten
 * seconds. An error that is not known to pass ends the sync with exit 3 when it comes four times without progress.
 * {@code SqlErrors} tells those kinds apart by SQLSTATE, and {@code WatchedSockets} notices a silent connection.
 */
@NullMarked
package io.copysync.sync;

import org.jspecify.annotations.NullMarked;

/** Supervises a live sync: it starts runs, retries them, and decides what each does next. */
@NullMarked
package io.copysync.sync;

import org.jspecify.annotations.NullMarked;

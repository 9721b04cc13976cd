/**
 * Decides which rows reach the target: by the conditions of {@code table.*.where}, which a database server evaluates,
 * and by an embedding program's functions. It filters the stream and snapshots alike.
 */
@NullMarked
package io.copysync.filter;

import org.jspecify.annotations.NullMarked;

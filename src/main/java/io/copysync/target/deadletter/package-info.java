/**
 * Keeps the changes that the target rejected, and folds later changes to their rows into them.
 *
 * <p>Of a dead letter, only the key is always in memory. Their values take at most 64 MB, or a 32nd of the heap, and
 * the others are read when needed.
 */
@NullMarked
package io.copysync.target.deadletter;

import org.jspecify.annotations.NullMarked;

/** Moves a shard's rows and its stored state when its origin or its target table changes. */
@NullMarked
package io.copysync.origin.move;

import org.jspecify.annotations.NullMarked;

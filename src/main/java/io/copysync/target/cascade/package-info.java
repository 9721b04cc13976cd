/** Repeats in the target the foreign key actions that a source performs without logging them. */
@NullMarked
package io.copysync.target.cascade;

import org.jspecify.annotations.NullMarked;

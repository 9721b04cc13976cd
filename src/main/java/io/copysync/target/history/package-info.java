/** The row policies that keep what the source no longer has: soft delete, and every version of a row (SCD type 2). */
@NullMarked
package io.copysync.target.history;

import org.jspecify.annotations.NullMarked;

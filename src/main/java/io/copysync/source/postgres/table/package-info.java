/** Follows each table from one survey to the next, and judges which logged changes fit which shape. */
@NullMarked
package io.copysync.source.postgres.table;

import org.jspecify.annotations.NullMarked;

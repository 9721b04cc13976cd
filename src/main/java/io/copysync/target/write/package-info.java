/** Plans the statements for one table's folded changes, and runs them. */
@NullMarked
package io.copysync.target.write;

import org.jspecify.annotations.NullMarked;

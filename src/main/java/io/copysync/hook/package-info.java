/** The seam through which a feature takes part in each run of a live sync. */
@NullMarked
package io.copysync.hook;

import org.jspecify.annotations.NullMarked;

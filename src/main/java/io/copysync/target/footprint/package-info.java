/**
 * Records which tables and columns a sync has written and which of them it made, so that those which it no longer
 * feeds can be told from the target's own.
 */
@NullMarked
package io.copysync.target.footprint;

import org.jspecify.annotations.NullMarked;

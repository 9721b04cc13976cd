/** Tells where a live sync stands, to its own process and to others. */
@NullMarked
package io.copysync.sync.status;

import org.jspecify.annotations.NullMarked;

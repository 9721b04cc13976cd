/** What a cutover stores and locks, and the hook by which a sync gives way to it. */
@NullMarked
package io.copysync.cutover.gate;

import org.jspecify.annotations.NullMarked;

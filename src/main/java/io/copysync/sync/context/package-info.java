/** What outlives each run of a live sync, and what other threads ask of it. */
@NullMarked
package io.copysync.sync.context;

import org.jspecify.annotations.NullMarked;

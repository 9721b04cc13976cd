/** Begins a round: checks that the source may be synced, and fits the target's tables to it. */
@NullMarked
package io.copysync.sync.survey;

import org.jspecify.annotations.NullMarked;

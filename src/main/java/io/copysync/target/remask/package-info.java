/**
 * Applies a mask that is new or has changed to the values that the target already holds, and refuses a change that would
 * leave hashes which no longer join.
 */
@NullMarked
package io.copysync.target.remask;

import org.jspecify.annotations.NullMarked;

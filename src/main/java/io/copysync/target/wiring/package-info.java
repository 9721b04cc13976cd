/** Chooses the implementations that a target's engine and a sync's settings call for. */
@NullMarked
package io.copysync.target.wiring;

import org.jspecify.annotations.NullMarked;

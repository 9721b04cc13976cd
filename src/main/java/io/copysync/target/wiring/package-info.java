/** Chooses, by the dialect, how the target is connected to and when its DDL runs. */
@NullMarked
package io.copysync.target.wiring;

import org.jspecify.annotations.NullMarked;

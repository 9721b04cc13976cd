/** Chooses the hooks of a live sync's runs. No other part of a sync knows which there are. */
@NullMarked
package io.copysync.sync.wiring;

import org.jspecify.annotations.NullMarked;

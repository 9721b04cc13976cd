/** Chooses the implementation of a live source that the settings call for. */
@NullMarked
package io.copysync.source.wiring;

import org.jspecify.annotations.NullMarked;

/**
 * Compares the target with the source while both are live, at one position of the source's log, and repairs it.
 */
@NullMarked
package io.copysync.verify;

import org.jspecify.annotations.NullMarked;

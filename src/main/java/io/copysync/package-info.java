/**
 * The entry point for programs that embed copysync, and the exceptions that every part throws.
 */
@NullMarked
package io.copysync;

import org.jspecify.annotations.NullMarked;

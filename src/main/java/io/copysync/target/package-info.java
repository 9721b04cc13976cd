/**
 * Applies one merged batch in one transaction, and loads existing rows. It knows engines only through a dialect.
 */
@NullMarked
package io.copysync.target;

import org.jspecify.annotations.NullMarked;

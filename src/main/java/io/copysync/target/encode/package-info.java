/**
 * Encodes rows for COPY: binary for the target's column types where every value allows it, and text otherwise.
 *
 * <p>A PostgreSQL source's values pass through as the server's bytes. The stream is binary if the source is 14 or
 * later, every column's type has the same binary form in the target, and {@code errors.policy} is {@code stop}.
 * Otherwise it is text. A value that its column would round is refused, unless {@code values.rounding} allows it.
 */
@NullMarked
package io.copysync.target.encode;

import org.jspecify.annotations.NullMarked;

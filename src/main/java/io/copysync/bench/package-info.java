/**
 * Compares ways of writing the same changes to one server, in a scratch schema. Not part of the public API.
 */
@NullMarked
package io.copysync.bench;

import org.jspecify.annotations.NullMarked;

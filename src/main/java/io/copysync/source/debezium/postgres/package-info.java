/**
 * Reads a PostgreSQL slot through Debezium's connector. The catalog, the slot and the copies are those of {@code
 * source.postgres}. Not part of the public API.
 */
@NullMarked
package io.copysync.source.debezium.postgres;

import org.jspecify.annotations.NullMarked;

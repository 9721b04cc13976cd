/**
 * Runs Debezium's embedded engine, with offsets and schema history that the target stores. The packages below hold the
 * sources that are read through it. Not part of the public API.
 */
@NullMarked
package io.copysync.source.debezium;

import org.jspecify.annotations.NullMarked;

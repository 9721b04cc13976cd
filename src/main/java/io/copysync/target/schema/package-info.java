/**
 * Reads the target's catalog, and writes the DDL that makes it fit the source.
 */
@NullMarked
package io.copysync.target.schema;

import org.jspecify.annotations.NullMarked;

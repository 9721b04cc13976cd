/** Runs each table's DDL, and keeps all that the sync knows and stores about the table in step with it. */
@NullMarked
package io.copysync.target.tables;

import org.jspecify.annotations.NullMarked;

/**
 * What becomes of a row that the source changes or removes, as a contract, and the times and origin that a table may
 * add to its rows.
 */
@NullMarked
package io.copysync.target.retention;

import org.jspecify.annotations.NullMarked;

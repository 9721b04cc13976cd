/**
 * What each engine can do, and the SQL that differs between them. Engine names stay in this package.
 */
@NullMarked
package io.copysync.target.dialect;

import org.jspecify.annotations.NullMarked;

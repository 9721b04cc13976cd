/**
 * What YugabyteDB needs beyond a dialect: connections to each of its nodes, and DDL that runs before a transaction
 * instead of in it. Only {@code target.wiring} refers to this package.
 */
@NullMarked
package io.copysync.target.yugabyte;

import org.jspecify.annotations.NullMarked;

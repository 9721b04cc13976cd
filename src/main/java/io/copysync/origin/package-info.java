/**
 * What follows from several source tables sharing one target table, each under its origin. The rest of the pipeline asks
 * a table's {@link io.copysync.origin.Tenancy}, and knows neither the column nor its values.
 */
@NullMarked
package io.copysync.origin;

import org.jspecify.annotations.NullMarked;

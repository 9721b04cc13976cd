/**
 * What a PostgreSQL source and every target share: connections, quoting, small queries and the meaning of errors.
 */
@NullMarked
package io.copysync.postgres;

import org.jspecify.annotations.NullMarked;

/** A live PostgreSQL source. It wires up the packages below it, checks the server, and protects its application. */
@NullMarked
package io.copysync.source.postgres;

import org.jspecify.annotations.NullMarked;

/**
 * What flows through a sync: changes, tables, columns, values and positions. Depends on nothing.
 */
@NullMarked
package io.copysync.event;

import org.jspecify.annotations.NullMarked;

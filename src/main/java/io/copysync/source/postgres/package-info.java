/**
 * A live PostgreSQL source, apart from the reading of its log: catalog, publication, slot and snapshots, and the
 * judgement of which changes can be applied to which shape.
 */
@NullMarked
package io.copysync.source.postgres;

import org.jspecify.annotations.NullMarked;

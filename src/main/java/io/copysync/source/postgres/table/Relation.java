package io.copysync.source.postgres.table;

import io.copysync.event.TableName;
import java.util.List;

/**
 * A table's shape as the log announces it, before the changes that have it.
 *
 * @param fullIdentity whether old rows come whole
 */
public record Relation(long oid, TableName name, boolean fullIdentity, List<Field> fields) {
    public record Field(String name, long typeOid, int typeModifier, boolean inKey) {}
}

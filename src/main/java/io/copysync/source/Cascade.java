package io.copysync.source;

import io.copysync.event.Row;
import io.copysync.event.TableName;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one foreign key did to its child's rows, which the source's log does not show. Not part of the public API.
 *
 * @param links all the keys along which it may go on
 * @param before the values that the parent had in the key's columns
 * @param after those that it has now, each {@link Row#UNCHANGED} if it stayed; null if the parent was deleted
 */
public record Cascade(
        CascadeLink link,
        List<CascadeLink> links,
        Row before,
        @Nullable Row after) {
    /** Whether both start at the same key, and may go on along the same ones. */
    public boolean hasCourseOf(Cascade other) {
        return link.equals(other.link) && links.equals(other.links);
    }

    /** Whether it can reach each table by one way only. */
    public boolean isTree() {
        Set<TableName> tables = reach();
        return links.stream()
                        .filter(other -> tables.contains(other.key().parent()))
                        .count()
                == tables.size() - 1;
    }

    /** The tables whose rows it may change. */
    public Set<TableName> reach() {
        Set<TableName> tables = new HashSet<>(Set.of(link.key().child()));
        for (int known = 0; known < tables.size(); ) {
            known = tables.size();
            links.stream()
                    .map(CascadeLink::key)
                    .filter(key -> tables.contains(key.parent()))
                    .forEach(key -> tables.add(key.child()));
        }
        return tables;
    }
}

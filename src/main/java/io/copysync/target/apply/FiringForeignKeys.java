package io.copysync.target.apply;

import io.copysync.NeedsAttentionException;
import io.copysync.event.ForeignKey;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.origin.Tenancy;
import io.copysync.target.TargetSession;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** The foreign keys that fire in the target, and the order of tables that they call for. */
public final class FiringForeignKeys {
    private final List<ForeignKey> keys;
    private final Map<TableName, Integer> depths = new HashMap<>();

    private FiringForeignKeys(List<ForeignKey> keys) {
        this.keys = keys;
        Map<TableName, List<ForeignKey>> byChild = keys.stream().collect(Collectors.groupingBy(ForeignKey::child));
        keys.forEach(key -> measure(key.child(), byChild));
    }

    /** Reads the target's foreign keys. The result is empty if the session keeps them from firing. */
    public static FiringForeignKeys read(TargetSession session) {
        return new FiringForeignKeys(
                session.firing()
                        ? session.call("Cannot read the target's foreign keys", session.catalog()::foreignKeys)
                        : List.of());
    }

    public List<ForeignKey> keys() {
        return keys;
    }

    /** Orders parents before their children. The order within a cycle is arbitrary. */
    public Comparator<TableName> parentsFirst() {
        return Comparator.comparingInt(table -> depths.getOrDefault(table, 0));
    }

    /** The table and all that foreign keys link it to, in either direction and through any chain. */
    public Set<TableName> linkedWith(TableName table) {
        Set<TableName> linked = new HashSet<>(Set.of(table));
        for (int known = 0; known < linked.size(); ) {
            known = linked.size();
            for (ForeignKey key : keys) {
                if (linked.contains(key.child()) || linked.contains(key.parent())) {
                    linked.addAll(List.of(key.child(), key.parent()));
                }
            }
        }
        return linked;
    }

    /** Whether a foreign key may change the table's rows. */
    boolean actOn(TableName table) {
        return keys.stream().anyMatch(key -> key.acts() && key.child().equals(table));
    }

    /**
     * Refuses an action on a synced table that the source's own changes would not repeat exactly.
     *
     * @param inSource the foreign keys of its source table, under the target's names
     */
    public void refuseInexactActions(Table child, Collection<ForeignKey> inSource) {
        for (ForeignKey key : keys) {
            if (!key.acts() || !key.child().equals(child.name())) {
                continue;
            }
            if (!inSource.contains(key) && !inSource.contains(Tenancy.of(child).amongOwnRows(key))) {
                throw inexact(key, "the source has no such cascade");
            }
            if (child.key().isEmpty()) {
                throw inexact(key, "the table has no key");
            }
            if (child.keeping().keep().keepsPast()) {
                throw inexact(key, "it would reach the rows that the table keeps");
            }
        }
    }

    private static NeedsAttentionException inexact(ForeignKey key, String reason) {
        return new NeedsAttentionException(("In the target, the foreign key from %s %s to %s has a cascade that would"
                        + " fire, and %s. So rows could come to differ.\nDrop that foreign key in the target,"
                        + " or keep it from firing: leave target.fire-triggers off, and run there:"
                        + "  GRANT SET ON PARAMETER session_replication_role TO <role>;")
                .formatted(key.child(), key.childColumns(), key.parent(), reason));
    }

    private int measure(TableName table, Map<TableName, List<ForeignKey>> byChild) {
        Integer known = depths.putIfAbsent(table, 0);
        if (known != null) {
            return known;
        }
        int depth = 0;
        for (ForeignKey key : byChild.getOrDefault(table, List.of())) {
            depth = Math.max(depth, measure(key.parent(), byChild) + 1);
        }
        depths.put(table, depth);
        return depth;
    }
}

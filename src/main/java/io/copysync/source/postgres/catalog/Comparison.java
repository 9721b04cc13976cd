package io.copysync.source.postgres.catalog;

import static java.util.Objects.requireNonNullElse;

import io.copysync.event.ForeignKey;
import io.copysync.event.Table;
import io.copysync.source.live.SourceTable;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A table of a survey, and the result of comparing it with its stored fingerprint.
 *
 * @param fingerprint the one to store now
 * @param renamed new column name by old
 * @param renamedTypes new type name by old
 * @param copyAgain why rows may have changed unseen, or null
 * @param logLacks why the log may lack changes that were made in the usual way, or null
 */
public record Comparison(
        CatalogTable table,
        Table shape,
        Fingerprint fingerprint,
        Map<String, String> renamed,
        Map<String, String> renamedTypes,
        @Nullable String copyAgain,
        @Nullable String logLacks) {

    public static Comparison fresh(CatalogTable table) {
        return new Comparison(table, table.toTable(), Fingerprint.of(table), Map.of(), Map.of(), null, null);
    }

    /**
     * Compares a table that was surveyed before.
     *
     * @param fileNode the last file that it was seen to have with its stored columns
     * @param applied the position up to which the target has its changes; null if it awaits a copy anyway
     * @param readAt a position after every schema change in this read of the catalog
     */
    public static Comparison of(
            CatalogTable table, Fingerprint old, long fileNode, @Nullable Long applied, long readAt) {
        Fingerprint now = Fingerprint.of(table);
        Map<String, String> renamed = new LinkedHashMap<>();
        Map<String, String> renamedTypes = new LinkedHashMap<>();
        old.columns().forEach((number, column) -> {
            Fingerprint.Attribute present = now.columns().get(number);
            if (present != null && !present.name().equals(column.name())) {
                renamed.put(column.name(), present.name());
            }
        });
        Map<Long, String> oldTypes = requireNonNullElse(old.types(), Map.of());
        table.columns().typeNames().forEach((oid, name) -> {
            if (!oldTypes.getOrDefault(oid, name).equals(name)) {
                renamedTypes.put(oldTypes.get(oid), name);
            }
        });
        if (applied == null) {
            return new Comparison(table, table.toTable(), now, renamed, renamedTypes, null, null);
        }
        Fingerprint.Shape baseline = old.shapeAt(applied, now);
        UnloggedChanges changes = new UnloggedChanges(table, old, now, baseline, fileNode);
        String reason = changes.reason().orElse(null);
        boolean reshaped = changes.columnsAltered() || !Set.copyOf(old.stamps()).containsAll(now.stamps());
        Fingerprint stored = now.since(baseline, old.columnsAt(applied), reshaped ? readAt : old.changedAt());
        String logLacks =
                changes.mayHaveBeenUnpublished() ? "it may have been out of the publication for a time" : null;
        return new Comparison(table, table.toTable(), stored, renamed, renamedTypes, reason, logLacks);
    }

    /** Whether the log may still hold rows with other columns, whose values and defaults may exist only as text. */
    public boolean hasEarlierShapes() {
        return !fingerprint.baseline().carried().equals(fingerprint.shape().carried());
    }

    public SourceTable toSourceTable(List<ForeignKey> foreignKeys) {
        List<String> binaryTypes = table.attributes().stream()
                .map(attribute -> attribute.type().binary())
                .toList();
        return new SourceTable(
                table.id(),
                shape,
                fingerprint.print(),
                renamed,
                copyAgain,
                binaryTypes.contains("") ? null : binaryTypes,
                foreignKeys,
                logLacks,
                renamedTypes,
                List.of());
    }
}

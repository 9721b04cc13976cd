package io.copysync.source.postgres.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.event.BinaryValue;
import io.copysync.event.Change;
import io.copysync.event.Row;
import io.copysync.source.postgres.catalog.CatalogTable;
import io.copysync.source.postgres.catalog.Comparison;
import io.copysync.source.postgres.catalog.Fingerprint;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks the rows that were written before a survey saw a schema change. The catalog shows where the change ended, not
 * the steps on the way, so such a row may hold a NULL from a time without NOT NULL, an enum label under a name that it
 * has lost since, or a composite with other attributes.
 */
final class UnsurveyedRowCheck {
    private record Doubt(int column, String name, Predicate<@Nullable Object> applies) {}

    private final List<Doubt> inNewRows = new ArrayList<>();

    /** An old row may hold only its key, so a NULL in it means nothing. */
    private final List<Doubt> inAllRows = new ArrayList<>();

    UnsurveyedRowCheck(Comparison known) {
        Fingerprint.Shape baseline = known.fingerprint().baseline();
        List<CatalogTable.Attribute> attributes = known.table().attributes();
        for (int i = 0; i < attributes.size(); i++) {
            CatalogTable.Attribute attribute = attributes.get(i);
            String name = attribute.column().name();
            if (attribute.carried()
                    && !attribute.column().nullable()
                    && baseline.required().contains(attribute.number())) {
                inNewRows.add(new Doubt(i, name, value -> value == null));
            }
            // The stamps tell of a change to the type of an older column.
            if (attribute.number() > baseline.last() && attribute.type().reshaped()) {
                inAllRows.add(new Doubt(i, name, value -> value != null && value != Row.UNCHANGED));
            }
            List<CatalogTable.Label> labels = attribute.type().labels();
            Predicate<CatalogTable.Label> old =
                    label -> label.original() || baseline.labels().contains(label.oid());
            long added = labels.stream().filter(old.negate()).count();
            if (added > 0) {
                // A single new label cannot have traded names with another.
                Set<String> certain = labels.stream()
                        .filter(label -> added == 1 || old.test(label))
                        .map(CatalogTable.Label::text)
                        .collect(Collectors.toSet());
                inAllRows.add(new Doubt(i, name, value -> !holdsOnly(certain, value)));
            }
        }
    }

    /** The name of a column whose value in this change may not mean what it seems to. */
    Optional<String> column(Change change) {
        if (change instanceof Change.Insert insert) {
            return inNewRow(insert.row());
        }
        if (change instanceof Change.Update update) {
            return inNewRow(update.after()).or(() -> first(inAllRows, update.before()));
        }
        return change instanceof Change.Delete delete ? first(inAllRows, delete.before()) : Optional.empty();
    }

    private Optional<String> inNewRow(Row row) {
        return first(inNewRows, row).or(() -> first(inAllRows, row));
    }

    private static Optional<String> first(List<Doubt> doubts, @Nullable Row row) {
        for (Doubt doubt : doubts) {
            if (row != null && doubt.applies.test(row.get(doubt.column))) {
                return Optional.of(doubt.name);
            }
        }
        return Optional.empty();
    }

    /** Understands a label and an array of plain labels. Any other text, such as a composite's, is in doubt. */
    private static boolean holdsOnly(Set<String> labels, @Nullable Object value) {
        if (value == null || value == Row.UNCHANGED) {
            return true;
        }
        String text = value instanceof BinaryValue binary ? new String(binary.bytes(), UTF_8) : value.toString();
        return labels.contains(text)
                || (text.startsWith("{")
                        && Stream.of(text.split("[{},]"))
                                .allMatch(each -> each.isEmpty() || each.equals("NULL") || labels.contains(each)));
    }
}

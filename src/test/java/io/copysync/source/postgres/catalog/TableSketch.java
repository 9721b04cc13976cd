package io.copysync.source.postgres.catalog;

import io.copysync.event.Column;
import io.copysync.event.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Builds catalog entries without a server. It starts as {@code t (id int PRIMARY KEY, v text)}, with the OID 1. */
public final class TableSketch {
    private final TreeMap<Integer, CatalogTable.Attribute> attributes = new TreeMap<>();
    public final List<CatalogTable.Partition> partitions = new ArrayList<>();
    public final List<String> stamps = new ArrayList<>();
    public CatalogTable.Key key = new CatalogTable.Key(List.of("id"), false, "");
    public String membership = "published";
    public long fileNode = 1;
    private int lastNumber;
    private int transaction;

    public TableSketch() {
        put(1, Column.of("id", "integer").notNull());
        put(2, Column.of("v", "text"));
    }

    /** Adds or alters a column, which gives it a new stamp. */
    public TableSketch put(int number, Column column) {
        transaction++;
        return put(number, column, List.of());
    }

    /** Gives a column's type these labels, which leaves the column's stamp as the last change made it. */
    public TableSketch put(int number, Column column, List<CatalogTable.Label> labels) {
        boolean integer = column.type().equals("integer");
        attributes.put(
                number,
                new CatalogTable.Attribute(
                        number,
                        column,
                        new CatalogTable.ValueType(integer ? 23 : 25, integer ? "int4" : "text", labels, false),
                        CatalogTable.Computed.NO,
                        String.valueOf(transaction),
                        false));
        labels.forEach(label -> stamps.add(label.oid() + "=" + label.text()));
        lastNumber = Math.max(lastNumber, number);
        return this;
    }

    public TableSketch drop(int number) {
        attributes.remove(number);
        return this;
    }

    public CatalogTable build() {
        return new CatalogTable(
                1,
                new TableName("public", "t"),
                new CatalogTable.Columns(List.copyOf(attributes.values()), lastNumber, List.of(), Map.of()),
                key,
                new CatalogTable.Storage(!partitions.isEmpty(), fileNode, List.copyOf(partitions)),
                List.copyOf(stamps),
                membership,
                null);
    }

    /** Compares the table as it is now with an earlier state. The stream is at 100, and the catalog is read at 200. */
    public Comparison since(CatalogTable earlier) {
        Fingerprint stored = Fingerprint.parse(Fingerprint.of(earlier).print());
        return Comparison.of(build(), stored, stored.fileNode(), 100L, 200);
    }
}

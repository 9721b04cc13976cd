package io.copysync.event;

/** A table's schema and name, exactly as its catalog spells them. */
public record TableName(String schema, String name) {
    @Override
    public String toString() {
        return schema + "." + name;
    }
}

package io.copysync.event;

import java.io.Serializable;

/** A table's schema and name, exactly as its catalog spells them. */
public record TableName(String schema, String name) implements Serializable {
    @Override
    public String toString() {
        return schema + "." + name;
    }
}

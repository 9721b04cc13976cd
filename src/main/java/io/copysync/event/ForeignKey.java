package io.copysync.event;

import java.util.List;

/** A foreign key, with what it does to the child's rows when a parent row is deleted or its columns change. */
public record ForeignKey(
        TableName child,
        List<String> childColumns,
        TableName parent,
        List<String> parentColumns,
        KeyAction onDelete,
        KeyAction onUpdate) {

    /** Whether a change to the parent can change the child's rows. */
    public boolean acts() {
        return onDelete != KeyAction.NONE || onUpdate != KeyAction.NONE;
    }
}

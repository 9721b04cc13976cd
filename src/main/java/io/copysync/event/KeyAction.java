package io.copysync.event;

/** What a foreign key does to a child's rows. It is not nested, since javadoc 17 fails on a type inside a record. */
public enum KeyAction {
    NONE,
    CASCADE,
    SET_NULL,
    SET_DEFAULT
}

package io.copysync.event;

import java.util.List;

/** A type that columns use and that is not built in, so that the target may lack it. Names are quoted as in SQL. */
public sealed interface UserType {
    String schema();

    /** The qualified name, as {@link Column#type} spells it. */
    String name();

    record Enumeration(String schema, String name, List<String> labels) implements UserType {}

    record FromExtension(String schema, String name, String extension) implements UserType {}

    /** A domain, composite or range type, with the statement that creates it. */
    record Defined(String schema, String name, String statement) implements UserType {}
}

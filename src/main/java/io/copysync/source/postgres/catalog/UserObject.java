package io.copysync.source.postgres.catalog;

import io.copysync.event.UserType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A type, function or collation that is not built in.
 *
 * @param standIn for a table's row type, or an array of one, the composite type that takes its place in the target
 * @param stamps see {@link Stamp}
 * @param labels an enum's labels
 * @param reshaped whether it is a composite that may have had other attributes
 */
record UserObject(
        ObjectId id,
        List<ObjectId> needs,
        Definition definition,
        @Nullable String standIn,
        List<String> stamps,
        List<CatalogTable.Label> labels,
        boolean reshaped) {

    /** Gives the stand-in of the type with an OID, or null if it needs none. */
    interface StandIns {
        @Nullable
        String of(long type);
    }

    /** Describes the object for the target, once the types that it needs have been read. */
    interface Definition {
        /** Null for an object that is not created on its own, such as an array type. */
        @Nullable
        UserType apply(StandIns standIns);
    }
}

package io.copysync.source.postgres.catalog;

import io.copysync.event.UserType;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The user's types, functions and collations that columns need, directly or through each other. */
final class Dependencies {
    private final Map<ObjectId, UserObject> objects = new HashMap<>();

    private Dependencies() {}

    /** Reads these objects and all that they need. The number of queries grows only with how deeply they nest. */
    static Dependencies read(Connection connection, Collection<ObjectId> roots) throws SQLException {
        Dependencies all = new Dependencies();
        Set<ObjectId> asked = new HashSet<>();
        for (Collection<ObjectId> level = roots; !level.isEmpty(); ) {
            List<ObjectId> unread = new ArrayList<>();
            for (ObjectId id : level) {
                if (!id.isFixed() && asked.add(id)) {
                    unread.add(id);
                }
            }
            List<UserObject> found = UserObjectReader.read(connection, unread);
            found.forEach(object -> all.objects.put(object.id(), object));
            level = found.stream().flatMap(object -> object.needs().stream()).toList();
        }
        return all;
    }

    /** The user's objects among these, with all that they need, each after those that it needs itself. */
    List<UserObject> closure(Collection<ObjectId> roots) {
        List<UserObject> ordered = new ArrayList<>();
        Set<ObjectId> seen = new HashSet<>();
        roots.forEach(root -> collect(root, seen, ordered));
        return ordered;
    }

    List<UserType> definitions(List<UserObject> closure) {
        return closure.stream()
                .map(object -> object.definition().apply(this::standIn))
                .filter(Objects::nonNull)
                .toList();
    }

    /** The name that the target has for each type among these objects, by its OID. */
    Map<Long, String> typeNames(List<UserObject> closure) {
        Map<Long, String> names = new TreeMap<>();
        for (UserObject object : closure) {
            UserType type = object.definition().apply(this::standIn);
            if (type != null && object.id().catalog().equals(ObjectId.TYPES)) {
                names.put(object.id().oid(), type.name());
            }
        }
        return names;
    }

    /** The type that takes the place of a table's row type, or of an array of one. Null for any other type. */
    @Nullable
    String standIn(long type) {
        UserObject object = objects.get(ObjectId.type(type));
        return object == null ? null : object.standIn();
    }

    private void collect(ObjectId id, Set<ObjectId> seen, List<UserObject> ordered) {
        UserObject object = objects.get(id);
        if (object != null && seen.add(id)) {
            object.needs().forEach(needed -> collect(needed, seen, ordered));
            ordered.add(object);
        }
    }
}

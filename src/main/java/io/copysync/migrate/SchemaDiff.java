package io.copysync.migrate;

import static java.util.stream.Collectors.toSet;

import io.copysync.migrate.postgres.Inventory;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How the target's objects differ from the source's, from what the target has and what the ledger says was built. */
final class SchemaDiff {
    enum Verb {
        CREATE,
        CHANGE,
        DROP
    }

    /**
     * One thing to do.
     *
     * @param object what the source has; for a drop, what the ledger remembers of it
     * @param stored the ledger's entry, if it has one
     */
    record Step(Verb verb, SchemaObject object, ObjectLedger.@Nullable Entry stored) {
        String id() {
            return object.id();
        }

        Kind kind() {
            return object.kind();
        }

        /** Whether the target's enum may lack labels of the source's. */
        boolean addsLabels() {
            return verb == Verb.CHANGE && object.isEnum() && object.alter() != null;
        }

        /** Whether it takes a {@link TypeReplacement}. */
        boolean replacesType() {
            return verb == Verb.CHANGE && object.isType() && (object.isEnum() || object.alter() == null);
        }

        /** Whether the sync has built the object, and the source has changed it since. */
        boolean followsSource() {
            return verb == Verb.CHANGE && stored != null && !stored.adopted() && !stored.isFor(object);
        }

        String dropSql() {
            return stored == null ? object.drop() : stored.drop();
        }

        @Override
        public String toString() {
            return id()
                    + switch (verb) {
                        case CREATE -> " is missing in the target";
                        case CHANGE -> " differs in the target";
                        case DROP -> " is gone from the source";
                    };
        }
    }

    /** Two objects of these kinds can differ in what they accept or store, although they have one id. */
    private static final Set<Kind> HAVE_CONTENT = EnumSet.of(Kind.DEFAULT, Kind.UNIQUE, Kind.CHECK, Kind.FOREIGN_KEY);

    /** Matches a string constant, or else a quoted name that means the same without its quotes. */
    private static final Pattern NEEDLESS_QUOTES = Pattern.compile("('[^']*')|\"([a-z_][a-z0-9_]*)\"");

    private final Map<String, ObjectLedger.Entry> ledger;
    private final List<SchemaObject> wanted;
    private final boolean wholeSchema;
    private final boolean knowsColumns;
    private final Inventory target;
    private final List<Step> steps = new ArrayList<>();
    private final List<ObjectLedger.Entry> toNote = new ArrayList<>();
    private final Map<String, Step> creations = new HashMap<>();
    private final List<String> toForget = new ArrayList<>();

    /** With {@code wholeSchema}, an object that the target had before is rebuilt unless it is known to be equal. */
    SchemaDiff(
            List<SchemaObject> wanted, Map<String, ObjectLedger.Entry> ledger, boolean wholeSchema, Inventory target) {
        this.wanted = wanted;
        this.wholeSchema = wholeSchema;
        this.ledger = ledger;
        this.target = target;
        this.knowsColumns = ledger.values().stream().anyMatch(entry -> entry.kind() == Kind.COLUMN);
        Set<String> ids = wanted.stream().map(SchemaObject::id).collect(toSet());
        ledger.values().stream()
                .filter(entry -> !ids.contains(entry.id()))
                .sorted(Comparator.comparing(ObjectLedger.Entry::kind).reversed())
                .forEach(this::compareGone);
        wanted.forEach(this::compare);
        steps.stream().filter(step -> step.verb() == Verb.CREATE).forEach(step -> creations.put(step.id(), step));
    }

    /** The drops, and then the rest in the source's order. */
    List<Step> steps() {
        return steps;
    }

    /** Brings the ledger up to date with what needs no DDL. */
    void note(ObjectLedger store) throws SQLException {
        store.putAll(toNote);
        toNote.forEach(entry -> ledger.put(entry.id(), entry));
        for (String id : toForget) {
            store.remove(id);
            ledger.remove(id);
        }
    }

    /** The step that creates an object, if it is missing. */
    Optional<Step> creationOf(@Nullable String id) {
        return Optional.ofNullable(creations.get(id));
    }

    /** The source's object of this id, if it needs no step. */
    Optional<SchemaObject> equalInBoth(String id) {
        return steps.stream().anyMatch(step -> step.id().equals(id))
                ? Optional.empty()
                : wanted.stream().filter(object -> object.id().equals(id)).findFirst();
    }

    static Step dropOf(ObjectLedger.Entry entry) {
        return new Step(
                Verb.DROP,
                new SchemaObject(entry.id(), entry.kind(), entry.table(), "", entry.drop(), null, null, entry.parent()),
                entry);
    }

    Inventory target() {
        return target;
    }

    Map<String, ObjectLedger.Entry> ledger() {
        return ledger;
    }

    private void compareGone(ObjectLedger.Entry entry) {
        String parent = entry.parent();
        boolean unlisted = entry.seen() == null && (entry.kind() == Kind.PROPERTY || entry.kind() == Kind.AT_CUTOVER);
        boolean present = target.has(entry.id()) || (unlisted && parent != null && target.has(parent));
        if (present && !entry.drop().isEmpty()) {
            steps.add(dropOf(entry));
        } else {
            toForget.add(entry.id());
        }
    }

    private void compare(SchemaObject object) {
        ObjectLedger.Entry entry = ledger.get(object.id());
        String parent = object.parent();
        Optional<String> found = target.definition(object.id());
        if (object.definition() == null && parent != null) {
            // The catalog does not list it, so only the ledger knows it.
            if (entry == null || !target.has(parent)) {
                steps.add(new Step(Verb.CREATE, object, entry));
            } else if (!entry.isFor(object)) {
                steps.add(new Step(Verb.CHANGE, object, entry));
            }
        } else if (found.isEmpty()) {
            steps.add(new Step(Verb.CREATE, object, entry));
        } else if (entry == null || !entry.isFor(object) || !found.get().equals(entry.seen())) {
            if (isEqual(object, entry, found.get())) {
                // What comes into being with a table that the sync created is the sync's too.
                ObjectLedger.Entry origin = entry == null && parent != null ? ledger.get(parent) : entry;
                toNote.add(ObjectLedger.Entry.of(object, found.get(), origin == null || origin.adopted()));
            } else {
                steps.add(new Step(Verb.CHANGE, object.replacing(found.get()), entry));
            }
        }
    }

    /** Servers of different versions print one object differently, so what was just built from the source's DDL is equal. */
    private boolean isEqual(SchemaObject object, ObjectLedger.@Nullable Entry entry, String found) {
        if (found.equals(Inventory.UNFINISHED)) {
            return false;
        }
        boolean sameDdl = entry != null && entry.isFor(object);
        if (object.kind() == Kind.TABLE || (entry != null && sameDdl && entry.seen() == null)) {
            return true;
        }
        if (object.isTranslatedColumn() && (entry == null ? !knowsColumns : sameDdl)) {
            // Someone may have chosen another type for it, such as citext. That holds until the source changes it.
            return true;
        }
        String definition = Objects.toString(object.definition(), "");
        if (definition.isEmpty()) {
            // An index follows its table's or column's new name by itself, and then reads like the source's DDL.
            return unquoted(object.create()).equals(unquoted(found))
                    || (entry == null && !(wholeSchema && HAVE_CONTENT.contains(object.kind())));
        }
        // The catalog's text covers only a part of a function or view, so any other change replaces it.
        boolean partial = Objects.toString(object.alter(), "").startsWith("CREATE OR REPLACE");
        return definition.equals(found) && (sameDdl || !partial);
    }

    private static String unquoted(String sql) {
        return NEEDLESS_QUOTES.matcher(sql).replaceAll("$1$2");
    }
}

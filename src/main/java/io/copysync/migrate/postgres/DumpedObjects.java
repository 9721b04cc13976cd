package io.copysync.migrate.postgres;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.copysync.config.MigrationKeys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.migrate.schema.SourceSchema;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Turns a dump into objects. The dump says what is carried and how it is created. The catalog adds each object's id, how
 * it is dropped, and the parts of a table that can change on their own.
 */
final class DumpedObjects {
    /** The catalog's DDL takes the place of these entries. */
    private static final Set<String> FROM_CATALOG =
            Set.of("DEFAULT", "CHECK CONSTRAINT", "INDEX ATTACH", "ROW SECURITY");

    private static final Set<String> STORED = Set.of("TABLE", "INDEX", "CONSTRAINT", "MATERIALIZED VIEW");
    private static final Set<String> REPLACEABLE = Set.of("FUNCTION", "PROCEDURE", "AGGREGATE", "VIEW");

    /** The inventory lists every object of these types, so one that it lacks was dropped after the dump. */
    private static final Pattern ALWAYS_LISTED = Pattern.compile(
            "(FOREIGN )?TABLE|INDEX|(FK )?CONSTRAINT|(MATERIALIZED )?VIEW|SEQUENCE|FUNCTION|PROCEDURE|AGGREGATE|(EVENT )?TRIGGER"
                    + "|POLICY|RULE|STATISTICS|SCHEMA|TYPE|DOMAIN|COLLATION|EXTENSION|PUBLICATION( TABLE)?");

    private static final Pattern FIRES_ON_REPLICAS = Pattern.compile("ENABLE (ALWAYS|REPLICA) (TRIGGER|RULE)");
    private static final Pattern PRIVILEGE = Pattern.compile(
            "(?m)^(ALTER DEFAULT PRIVILEGES .*)?(GRANT|REVOKE) (.* ON .*) (?:TO|FROM) (.*?)(?: WITH GRANT OPTION)?;$");

    private static final long FIRST_USER_OID = 16_384;

    private final Inventory inventory;
    private final Settings settings;
    private final Predicate<TableName> included;
    private final Map<Integer, SchemaObject> byNumber = new HashMap<>();
    private final Map<String, SchemaObject> objects = new LinkedHashMap<>();
    private final Set<Integer> dropped = new HashSet<>();
    private final Map<String, String> realViews = new HashMap<>();
    private final List<Finding> leftOut = new ArrayList<>();

    private DumpedObjects(Inventory inventory, Settings settings, Predicate<TableName> included) {
        this.inventory = inventory;
        this.settings = settings;
        this.included = included;
    }

    /** The inventory must have been read after the dump. */
    static SourceSchema.Description describe(
            List<DumpEntry> dump, Inventory inventory, Settings settings, Predicate<TableName> included) {
        DumpedObjects described = new DumpedObjects(inventory, settings, included);
        Set<Integer> keys = dump.stream()
                .filter(entry -> entry.type().equals("CONSTRAINT"))
                .map(DumpEntry::number)
                .collect(toSet());
        // A view that needs a key is simply refused until that is built. Only a true circle needs its placeholder.
        List<DumpEntry> entries =
                DumpEntry.withRealViews(dump, rule -> !Collections.disjoint(rule.dependencies(), keys));
        entries.forEach(entry -> entry.replacedView().ifPresent(view -> described.realViews.put(view, entry.sql())));
        entries.forEach(described::add);
        described.addFromCatalog();
        return new SourceSchema.Description(List.copyOf(described.objects.values()), described.leftOut);
    }

    private void add(DumpEntry entry) {
        Optional<SchemaObject> listed = switch (entry.type()) {
            case "TABLE ATTACH" -> inventory.find("partition " + entry.name());
            case "SHELL TYPE" -> Optional.empty();
            default -> inventory.at(entry.catalog(), entry.oid());
        };
        if (FROM_CATALOG.contains(entry.type()) || entry.isSyncsPublication(settings)) {
            listed.ifPresent(object -> byNumber.put(entry.number(), object));
            return;
        }
        if (listed.isEmpty() && wasDropped(entry)) {
            dropped.add(entry.number());
            return;
        }
        SchemaObject object = listed.map(found -> listed(entry, found)).orElseGet(() -> unlisted(entry));
        byNumber.put(entry.number(), object);
        Optional<TableName> emptyParent = dependencies(entry)
                .map(SchemaObject::table)
                .filter(Objects::nonNull)
                .filter(included.negate())
                .findFirst();
        TableName table = object.table();
        if (object.kind() == Kind.FOREIGN_KEY && table != null && included.test(table) && emptyParent.isPresent()) {
            leftOut.add(Finding.warning(
                    "The " + object.id() + " is not created, since the rows of " + emptyParent.get()
                            + " are not synced.",
                    "Add it in the target once that table is filled."));
        } else if (!entry.sql().isEmpty()) {
            objects.put(object.id(), object);
        }
    }

    private boolean wasDropped(DumpEntry entry) {
        return !Collections.disjoint(entry.dependencies(), dropped)
                || (ALWAYS_LISTED.matcher(entry.type()).matches()
                        && entry.replacedView().isEmpty()
                        && entry.oid() >= FIRST_USER_OID);
    }

    private void addFromCatalog() {
        Set<String> dumped = Set.copyOf(objects.keySet());
        for (SchemaObject object : inventory.withOwnDdl()) {
            if (object.parent() != null && dumped.contains(object.parent()) && !isUnwantedOwner(object)) {
                objects.putIfAbsent(object.id(), object);
            }
        }
    }

    /** {@link SourceDump} decides about the owner of {@code public}. */
    private boolean isUnwantedOwner(SchemaObject object) {
        return object.id().equals("owner of schema public")
                ? !requireNonNull(objects.get("schema public")).create().contains(" OWNER TO ")
                : object.id().startsWith("owner of ") && !settings.get(MigrationKeys.OWNERS);
    }

    private SchemaObject listed(DumpEntry entry, SchemaObject found) {
        String alter = found.alter();
        String create = (STORED.contains(entry.type()) ? entry.storage() : "") + entry.sql();
        if (kind(entry, found) == Kind.IDENTITY && alter != null) {
            // LIKE can give an identity a wider type than its column's, which the dump leaves out.
            create += "\n" + alter + ";";
            alter = null;
        } else if (entry.type().equals("VIEW") && realViews.containsKey(entry.name())) {
            alter = realViews.get(entry.name());
        } else if (REPLACEABLE.contains(entry.type())) {
            alter = entry.sql().replaceFirst("^CREATE ", "CREATE OR REPLACE ");
        } else if (entry.type().equals("TRIGGER") && !entry.sql().startsWith("CREATE")) {
            // A partition gets the trigger from its parent, and the entry only enables or disables it.
            alter = entry.sql();
        }
        return new SchemaObject(
                found.id(),
                kind(entry, found),
                found.table(),
                create,
                found.drop(),
                alter,
                found.definition(),
                found.parent());
    }

    private SchemaObject unlisted(DumpEntry entry) {
        Optional<SchemaObject> parent = entry.replacedView()
                .flatMap(view -> inventory.find("view " + view))
                .or(() -> dependencies(entry)
                        .filter(object -> object.definition() != null)
                        .findFirst());
        Kind kind = switch (entry.type()) {
            case "COMMENT", "ACL", "SECURITY LABEL", "SEQUENCE OWNED BY" -> Kind.PROPERTY;
            case "DEFAULT ACL", "PUBLICATION TABLES IN SCHEMA" -> Kind.AT_CUTOVER;
            case "RULE" -> Kind.CODE;
            default -> Kind.STRUCTURE;
        };
        return new SchemaObject(
                entry.unlistedId(),
                kind,
                parent.map(SchemaObject::table).orElse(null),
                entry.sql(),
                undo(entry),
                null,
                null,
                parent.map(SchemaObject::id).orElse(Inventory.DATABASE));
    }

    private Stream<SchemaObject> dependencies(DumpEntry entry) {
        return entry.dependencies().stream().map(byNumber::get).filter(Objects::nonNull);
    }

    private static Kind kind(DumpEntry entry, SchemaObject found) {
        String definition = Objects.toString(found.definition(), "");
        return switch (entry.type()) {
            case "TABLE", "FOREIGN TABLE" -> Kind.TABLE;
            case "TABLE ATTACH" -> Kind.PARTITION;
            case "SEQUENCE" -> found.id().startsWith("identity of ") ? Kind.IDENTITY : Kind.STRUCTURE;
            case "VIEW", "MATERIALIZED VIEW", "POLICY", "STATISTICS" -> Kind.CODE;
            case "INDEX" -> definition.startsWith("CREATE UNIQUE") ? Kind.UNIQUE : Kind.INDEX;
            case "CONSTRAINT" -> definition.startsWith("PRIMARY KEY") ? Kind.KEY : Kind.UNIQUE;
            case "FK CONSTRAINT" -> Kind.FOREIGN_KEY;
            case "TRIGGER", "RULE" -> FIRES_ON_REPLICAS.matcher(entry.sql()).find() ? Kind.AT_CUTOVER : Kind.TRIGGER;
            case "EVENT TRIGGER", "PUBLICATION", "PUBLICATION TABLE" -> Kind.AT_CUTOVER;
            default -> Kind.STRUCTURE;
        };
    }

    private static String undo(DumpEntry entry) {
        if (entry.type().equals("COMMENT")) {
            return entry.sql().replaceFirst("(?s) IS E?'.*", " IS NULL");
        }
        if (entry.type().equals("SEQUENCE OWNED BY")) {
            // A sequence that the source has renamed would else follow its table to another schema, and be lost.
            return entry.sql().replaceFirst("(?s)^(ALTER SEQUENCE (?:\"[^\"]*+\"|[^\" ])++) .*", "$1 OWNED BY NONE");
        }
        if (!entry.type().endsWith("ACL")) {
            return "";
        }
        List<String> opposites = new ArrayList<>();
        PRIVILEGE
                .matcher(entry.sql())
                .results()
                .forEach(line -> opposites.add(
                        0,
                        Objects.toString(line.group(1), "")
                                + (line.group(2).equals("GRANT") ? "REVOKE %s FROM %s CASCADE;" : "GRANT %s TO %s;")
                                        .formatted(line.group(3), line.group(4))));
        return String.join("\n", opposites);
    }
}

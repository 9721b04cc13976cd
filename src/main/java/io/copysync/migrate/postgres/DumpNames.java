package io.copysync.migrate.postgres;

import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Gives the parts of one database's dump the ids by which {@code status} and {@code target.skip-objects} know them. */
final class DumpNames {
    private final Inventory inventory;
    private final Map<Integer, DumpEntry> byNumber = new HashMap<>();

    DumpNames(List<DumpEntry> dump, Inventory inventory) {
        this.inventory = inventory;
        dump.forEach(entry -> byNumber.put(entry.number(), entry));
    }

    String id(DumpPart part) {
        DumpEntry entry = part.entry();
        return switch (part.aspect()) {
            case DEFINITION -> id(entry);
            case OWNER -> "owner of " + id(entry);
            case COLUMN -> "column " + entry.name() + "." + part.name();
            case CHECK -> "constraint " + part.name() + " on " + entry.name();
        };
    }

    /** The id of the object that a part belongs to, or else its own. */
    String owner(DumpPart part) {
        DumpEntry entry = part.entry();
        if (part.aspect() != DumpPart.Aspect.DEFINITION) {
            return id(entry);
        }
        Optional<SchemaObject> listed = listed(entry);
        return listed.isPresent() && !entry.type().matches("POLICY|RULE")
                ? Objects.requireNonNullElse(listed.get().parent(), id(entry))
                : dependencies(entry).findFirst().map(SchemaObject::id).orElse(id(entry));
    }

    /** Each id whose being left out explains a difference in this part. */
    List<String> aliases(DumpPart part) {
        List<String> ids = new ArrayList<>(List.of(id(part), owner(part)));
        if (part.aspect() == DumpPart.Aspect.COLUMN) {
            String column = part.entry().name() + "." + part.name();
            ids.addAll(List.of("default of " + column, "NOT NULL of " + column));
        } else if (part.entry().isTable() && part.aspect() == DumpPart.Aspect.DEFINITION) {
            ids.add(optionsOf(id(part)));
            inventory.withOwnDdl().stream()
                    .filter(object -> object.kind() == SchemaObject.Kind.PROPERTY && id(part).equals(object.parent()))
                    .forEach(object -> ids.add(object.id()));
        }
        return ids;
    }

    /** Whether a column can be given its place. A table that is created as an heir has the inherited ones in its parent's order. */
    boolean hasOwnPlace(DumpPart column) {
        return !column.entry().isHeir() || inventory.has(id(column));
    }

    /** The tables that an entry needs. */
    Stream<TableName> tables(DumpEntry entry) {
        return dependencies(entry).map(SchemaObject::table).filter(Objects::nonNull);
    }

    /** The id of all in a table's definition that is no column and no constraint. */
    static String optionsOf(String table) {
        return "options of " + table;
    }

    private String id(DumpEntry entry) {
        return listed(entry).map(SchemaObject::id).orElseGet(entry::unlistedId);
    }

    private Stream<SchemaObject> dependencies(DumpEntry entry) {
        return entry.dependencies().stream()
                .map(byNumber::get)
                .filter(Objects::nonNull)
                .flatMap(other -> listed(other).stream());
    }

    private Optional<SchemaObject> listed(DumpEntry entry) {
        return switch (entry.type()) {
            case "TABLE ATTACH" -> inventory.find("partition " + entry.name());
            case "INDEX ATTACH" -> inventory.find("attachment of index " + entry.name());
            case "ROW SECURITY" -> inventory.find("row security of " + entry.name());
            case "DEFAULT" -> inventory.find("default of " + entry.name().replaceFirst(" (?=[^ ]*$)", "."));
            default -> inventory.at(entry.catalog(), entry.oid());
        };
    }
}

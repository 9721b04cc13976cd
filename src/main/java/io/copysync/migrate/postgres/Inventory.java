package io.copysync.migrate.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SchemaObject.Kind;
import io.copysync.postgres.Sql;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/** The objects that a PostgreSQL database has, under ids that are the same in the source and in the target. */
public final class Inventory {
    /** The id of what is always there, as the parent of an object that has no other. */
    public static final String DATABASE = "database";

    /** What {@link #readIndexes} gives as the definition of an index whose build has failed. */
    public static final String UNFINISHED = "unfinished";

    private static final long PG_CLASS = 1259;

    private static final String ALL = resource("inventory.sql");
    private static final String VERSION = resource("version.sql");

    /** Uses only what every engine's catalog has. */
    private static final String INDEXES = """
            SELECT 'index ' || n.nspname || '.' || c.relname,
              CASE WHEN i.indisvalid OR c.relkind <> 'i' THEN pg_get_indexdef(c.oid) ELSE 'unfinished' END
            FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_namespace n ON n.oid = c.relnamespace
            WHERE c.oid >= 16384 AND n.nspname !~ '^pg_'""";

    /** A view depends on other objects through its rule. A column changes together with those of its table's partitions and heirs. */
    private static final String DEPENDENTS = """
            WITH RECURSIVE changing (classid, objid, subid) AS (
              VALUES (?::oid, ?::oid, ?::int)
              UNION
              SELECT classid, inhrelid, heir.attnum FROM changing JOIN pg_attribute own ON own.attrelid = objid AND own.attnum = subid
              JOIN pg_inherits ON inhparent = objid JOIN pg_attribute heir ON heir.attrelid = inhrelid AND heir.attname = own.attname),
            dependent (classid, objid, subid, depth) AS (
              SELECT *, 0 FROM changing
              UNION
              SELECT CASE WHEN w.oid IS NULL THEN d.classid ELSE 'pg_class'::regclass END, coalesce(w.ev_class, d.objid),
                CASE WHEN EXISTS (SELECT 1 FROM pg_class WHERE oid = d.objid AND relkind IN ('r', 'p')) THEN d.objsubid ELSE 0 END, depth + 1
              FROM dependent p JOIN pg_depend d ON d.refclassid = p.classid AND d.refobjid = p.objid AND p.subid IN (0, d.refobjsubid)
              LEFT JOIN pg_rewrite w ON d.classid = 'pg_rewrite'::regclass AND w.oid = d.objid AND w.rulename = '_RETURN'
              WHERE w.ev_class IS DISTINCT FROM p.objid AND depth < 50)
            SELECT classid, objid FROM dependent WHERE depth > 0 GROUP BY 1, 2 ORDER BY max(depth) DESC""";

    /** Where the catalog keeps an object. The catalog is 0 for one that has no row of its own. */
    record Address(long catalog, long oid, int column) {}

    /**
     * One object.
     *
     * @param object its {@code create} is empty if only pg_dump can tell it
     */
    record Item(Address address, SchemaObject object) {}

    private final Map<String, Item> byId = new LinkedHashMap<>();
    private final Map<Address, Item> byAddress = new HashMap<>();

    private Inventory(List<Item> items) {
        for (Item item : items) {
            byId.put(item.object().id(), item);
            byAddress.put(item.address(), item);
        }
    }

    /** Needs a search path that has only {@code pg_catalog}. */
    public static Inventory read(Connection connection) throws SQLException {
        return new Inventory(Sql.list(connection, ALL, Inventory::item));
    }

    public static Inventory readIndexes(Connection connection) throws SQLException {
        return of(Sql.list(
                connection,
                INDEXES,
                row -> new SchemaObject(
                        row.getString(1),
                        Kind.INDEX,
                        null,
                        "",
                        "",
                        null,
                        Objects.toString(row.getString(2), ""),
                        null)));
    }

    /** An inventory that knows no object's place in the catalog, and so no dependents. */
    public static Inventory of(List<SchemaObject> objects) {
        return new Inventory(objects.stream()
                .map(object -> new Item(new Address(0, 0, 0), object))
                .toList());
    }

    static String version(Connection connection) throws SQLException {
        return Sql.text(connection, VERSION);
    }

    public boolean has(String id) {
        return id.equals(DATABASE) || byId.containsKey(id);
    }

    /** How the catalog prints an object. The text is empty for kinds that it cannot print. */
    public Optional<String> definition(String id) {
        return find(id).map(SchemaObject::definition);
    }

    /** The ids of the objects that depend on this one, in an order in which they can be dropped. */
    public List<String> dependents(Connection connection, String id) throws SQLException {
        Item item = byId.get(id);
        if (item == null || item.address().catalog() == 0) {
            return List.of();
        }
        Address at = item.address();
        return Sql.list(
                        connection,
                        DEPENDENTS,
                        row -> at(row.getLong(1), row.getLong(2)),
                        at.catalog(),
                        at.oid(),
                        at.column())
                .stream()
                .flatMap(Optional::stream)
                .map(SchemaObject::id)
                .toList();
    }

    public List<SchemaObject> objects() {
        return byId.values().stream().map(Item::object).toList();
    }

    /** A column by its table's OID and its number. */
    public Optional<SchemaObject> column(long table, int number) {
        return Optional.ofNullable(byAddress.get(new Address(PG_CLASS, table, number)))
                .map(Item::object);
    }

    public Optional<SchemaObject> find(String id) {
        return Optional.ofNullable(byId.get(id)).map(Item::object);
    }

    Optional<SchemaObject> at(long catalog, long oid) {
        return Optional.ofNullable(catalog == 0 ? null : byAddress.get(new Address(catalog, oid, 0)))
                .map(Item::object);
    }

    /** The objects whose DDL comes from the catalog, with each table's columns in their order. */
    List<SchemaObject> withOwnDdl() {
        return byId.values().stream()
                .sorted(Comparator.comparingInt(item -> item.address().column()))
                .map(Item::object)
                .filter(object -> !object.create().isEmpty())
                .toList();
    }

    private static Item item(ResultSet row) throws SQLException {
        String kind = row.getString("kind");
        String parent = row.getString("parent");
        return new Item(
                new Address(row.getLong("classid"), row.getLong("objid"), row.getInt("subid")),
                new SchemaObject(
                        NewKeywords.inName(row.getString("id")),
                        kind == null ? Kind.STRUCTURE : Kind.valueOf(kind),
                        row.getBoolean("of_table")
                                ? new TableName(row.getString("root_schema"), row.getString("root_name"))
                                : null,
                        kind == null ? "" : row.getString("create"),
                        row.getString("drop"),
                        row.getString("alter"),
                        row.getString("definition"),
                        parent == null ? null : NewKeywords.inName(parent)));
    }

    static String resource(String name) {
        try (InputStream text = requireNonNull(Inventory.class.getResourceAsStream(name))) {
            return new String(text.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

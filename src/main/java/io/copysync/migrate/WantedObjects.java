package io.copysync.migrate;

import static java.util.stream.Collectors.toSet;

import io.copysync.config.Affects;
import io.copysync.config.Glob;
import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.migrate.postgres.Inventory;
import io.copysync.migrate.postgres.SourceDump;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SourceSchema;
import io.copysync.migrate.schema.SourceSchema.Scope;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.target.TargetSession;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The objects that the target is to have: the source's latest description, as far as the settings ask for it. */
public final class WantedObjects implements AutoCloseable {
    /** An extension brings its comment along, which only its owner may set again. */
    private static final String PROVIDERS_COMMENTS =
            "SELECT 'comment on EXTENSION ' || quote_ident(extname) FROM pg_extension WHERE NOT pg_has_role(extowner, 'USAGE')";

    private final TargetSession session;
    private final Settings settings;
    private final SourceSchema source;
    private final Consumer<Finding> warn;
    private final boolean all;
    /** The ids of all that the source has, wanted or not. */
    private final Set<String> inSource = new HashSet<>();

    private List<TablePlan> plans = List.of();
    private List<SchemaObject> objects = List.of();
    private List<String> leftOut = List.of();
    private Map<TableName, TableName> newNames = Map.of();
    private String version = "";
    private long lookedAt = System.nanoTime();
    private boolean outdated;

    /** Tells {@code warn} of each object that the target does not get, whenever it reads the source. */
    public WantedObjects(TargetSession session, ShapeRules rules, Consumer<Finding> warn) {
        this(session, rules, warn, new SourceDump(session.settings()));
    }

    public WantedObjects(TargetSession session, ShapeRules rules, Consumer<Finding> warn, SourceDump dump) {
        this.session = session;
        this.settings = session.settings();
        this.all = settings.get(MigrationKeys.OBJECTS) == MigrationKeys.TargetObjects.ALL;
        this.warn = warn;
        this.source = SourceSchemas.open(settings, rules, dump);
    }

    /** Describes the source again if its schema or the tables have changed, and returns whether it did. */
    public synchronized boolean refresh(List<TablePlan> tables) {
        String now = source.version();
        outdated = false;
        lookedAt = System.nanoTime();
        if (now.equals(version) && targets(tables).equals(targets(plans))) {
            return false;
        }
        plans = tables;
        objects = describe();
        version = now;
        return true;
    }

    /** Takes the new name, by the old, of each table that the sync is about to rename. */
    void expectRenames(Map<TableName, TableName> renames) {
        newNames = renames;
    }

    /** Each difference of the target's schema from the source's. Changes nothing. */
    public List<String> differences() {
        return session.call("Cannot read the target's schema", this::compare).steps().stream()
                .map(SchemaDiff.Step::toString)
                .toList();
    }

    /** Each object of the source that the target does not get, with what a person can do. */
    public List<String> leftOut() {
        return leftOut;
    }

    List<SchemaObject> objects() {
        return objects;
    }

    /** Whether the objects come from pg_dump, and so include the tables and their keys. */
    boolean isDump() {
        return MigrationCheck.isDump(settings);
    }

    /** Any thread may ask, and as often as it likes. */
    synchronized boolean isOutdated() {
        boolean due = System.nanoTime() - lookedAt
                > settings.get(Keys.SCHEMA_INTERVAL).toNanos();
        return outdated || (due && isOutdatedNow());
    }

    synchronized boolean isOutdatedNow() {
        outdated = !source.version().equals(version);
        lookedAt = System.nanoTime();
        return outdated;
    }

    /** Keeps the new description, if it needs one to tell. */
    synchronized boolean hasChanged() {
        if (source.version().equals(version)) {
            return false;
        }
        List<SchemaObject> before = objects;
        objects = describe();
        return !Set.copyOf(objects).equals(Set.copyOf(before));
    }

    /** Works in the session's transaction. */
    SchemaDiff compare() throws SQLException {
        Map<String, ObjectLedger.Entry> ledger =
                session.state().exists(session.connection()) ? new ObjectLedger(session).entries() : new TreeMap<>();
        Inventory target = all ? Inventory.read(session.connection()) : Inventory.readIndexes(session.connection());
        if (isDump()) {
            new MadeColumns(session)
                    .strays(target, id -> inSource.contains(id) || ledger.containsKey(id))
                    .forEach(stray -> ledger.put(stray.id(), stray));
        }
        ledger.keySet().removeIf(this::isSkipped);
        Set<TableName> synced = plans.stream().map(plan -> plan.target().name()).collect(toSet());
        if (!isDump()) {
            // A table that is no longer synced stays with its primary key, which needs its NOT NULL.
            ledger.values()
                    .removeIf(entry -> entry.kind() == SchemaObject.Kind.NOT_NULL && !synced.contains(entry.table()));
        }
        if (!all) {
            // What an earlier run with all objects has built stays, and so do the indexes of a table that is no longer
            // synced.
            Set<String> ids = objects.stream().map(SchemaObject::id).collect(toSet());
            ledger.values()
                    .removeIf(entry -> !ids.contains(entry.id())
                            && !(SchemaObject.isIndex(entry.id())
                                    && entry.parent() == null
                                    && (synced.contains(entry.table()) || isLostInRename(entry, ids))));
        }
        Set<String> providers = isDump() ? Set.copyOf(Sql.strings(session.connection(), PROVIDERS_COMMENTS)) : Set.of();
        ledger.keySet().removeAll(providers);
        return new SchemaDiff(
                objects.stream()
                        .filter(object -> !providers.contains(object.id()))
                        .toList(),
                ledger,
                all,
                target);
    }

    @Override
    public void close() {
        source.close();
    }

    /** Whether an index must go before its table is renamed, after which the ledger would not know it for that table's. */
    private boolean isLostInRename(ObjectLedger.Entry index, Set<String> wanted) {
        TableName from = index.table();
        TableName to = from == null ? null : newNames.get(from);
        return from != null && to != null && !wanted.contains(SchemaObject.movedIndexId(index.id(), from, to));
    }

    private List<SchemaObject> describe() {
        Set<TableName> ready = all && !isDump()
                ? session.call("Cannot read the target's schema", () -> ReadyTables.among(session, plans))
                : Set.of();
        SourceSchema.Description description =
                source.describe(plans, all ? Scope.ALL : mayBeUnique() ? Scope.INDEXES : Scope.PLAIN_INDEXES, ready);
        List<String> notes = new ArrayList<>();
        description
                .untranslated()
                .forEach(warn.andThen(
                        finding -> notes.add(brief(finding).toString().strip())));
        Set<String> left = new HashSet<>();
        List<SchemaObject> chosen = new ArrayList<>();
        for (SchemaObject object : description.objects()) {
            if (isSkipped(object.id()) || left.contains(object.parent())) {
                left.add(object.id());
                if (isSkipped(object.id())) {
                    notes.add("The " + object.id() + " is left out by target.skip-objects.");
                }
            } else {
                chosen.add(object);
            }
        }
        leftOut = notes;
        inSource.clear();
        description.objects().forEach(object -> inSource.add(object.id()));
        for (Table table : targets(plans)) {
            inSource.add(SchemaObject.tableId(table.name()));
            table.columnNames().forEach(column -> inSource.add(SchemaObject.columnId(table.name(), column)));
        }
        return chosen;
    }

    /** A report or a log has no room for a long script. */
    static Finding brief(Finding finding) {
        return finding.fix().lines().count() > 2
                ? Finding.warning(finding.text(), "copysync check --sql prints what to do.")
                : finding;
    }

    private boolean isSkipped(String id) {
        return settings.get(MigrationKeys.SKIP).stream().anyMatch(pattern -> Glob.matches(pattern, id));
    }

    /** Other engines want their distribution key in a unique index, and a rule may make distinct values equal. */
    private boolean mayBeUnique() {
        return MigrationCheck.isPostgres(session.dialect())
                && settings.keysAffecting(Set.of(Affects.TYPES, Affects.VALUES, Affects.ROWS, Affects.PLACEMENT))
                        .isEmpty();
    }

    private static List<Table> targets(List<TablePlan> tables) {
        return tables.stream().map(TablePlan::target).toList();
    }
}

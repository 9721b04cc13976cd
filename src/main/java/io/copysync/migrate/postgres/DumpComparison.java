package io.copysync.migrate.postgres;

import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import io.copysync.config.Glob;
import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.support.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/**
 * Compares the schemas of two PostgreSQL databases by what pg_dump prints of each. It reads nothing that a sync has stored.
 * Whatever is not known to be harmless is a difference.
 */
public final class DumpComparison {
    private static final int SHOWN_CHARACTERS = 120;

    /** One of these changes nothing in what its table accepts or returns. */
    private static final Pattern PASSIVE =
            Pattern.compile("COMMENT|(DEFAULT )?ACL|STATISTICS|INDEX ATTACH|SEQUENCE OWNED BY|PUBLICATION.*");

    /** pg_dump fails on a table that it may not lock. If the source has such a table too, it counts as missing. */
    private static final String UNREADABLE = """
            SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE relkind IN ('r', 'p') AND c.oid >= 16384 AND relpersistence <> 't'
              AND NOT (has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT'))""";

    /**
     * One difference.
     *
     * @param id by which {@code target.skip-objects} accepts it
     * @param owner the id of the object that it belongs to
     */
    public record Difference(String id, String owner, String how) {
        @Override
        public String toString() {
            return id + " " + how;
        }
    }

    /**
     * What was found.
     *
     * @param own the ids of objects that only the target has, and that do not act on the source's
     */
    public record Result(List<Difference> differences, List<String> own) {}

    private record Side(List<DumpEntry> dump, Map<String, DumpPart> parts) {}

    private final Settings settings;
    private final Predicate<TableName> included;
    private final CompletableFuture<Side> source;
    private final CompletableFuture<Side> target;

    /** Starts both dumps, and returns at once. Neither schema may change from now on. */
    public DumpComparison(Settings settings, Predicate<TableName> included, SourceDump source, Connection target)
            throws SQLException {
        this.settings = settings;
        this.included = included;
        List<TableName> unreadable =
                Sql.list(target, UNREADABLE, row -> new TableName(row.getString(1), row.getString(2)));
        this.source = start(source::entries);
        this.target = start(() -> new DumpTools(settings, Keys.TARGET_URL).dump(unreadable));
    }

    /** Waits for the dumps. The target's connection must be in a transaction, with its search path pinned. */
    public Result result(Connection inTarget) throws SQLException {
        Side wanted = Threads.await("The dump", source);
        Side found = Threads.await("The dump", target);
        if (texts(wanted).equals(texts(found))
                && columns(wanted, found, any -> true).equals(columns(found, wanted, any -> true))) {
            return new Result(List.of(), List.of());
        }
        try (Connection inSource = Connections.open(settings.get(Keys.SOURCE_URL))) {
            DumpNames names = new DumpNames(wanted.dump(), Inventory.read(inSource));
            Result result = new Result(new ArrayList<>(), new ArrayList<>());
            compareParts(wanted, found, names, new Rewordings(inSource, inTarget), result);
            compareColumnOrder(wanted, found, names, result);
            judgeOwn(wanted, found, names, new DumpNames(found.dump(), Inventory.read(inTarget)), result);
            return result;
        }
    }

    private void compareParts(Side wanted, Side found, DumpNames names, Rewordings rewordings, Result result)
            throws SQLException {
        Set<String> missing = new HashSet<>();
        for (Map.Entry<String, DumpPart> each : wanted.parts().entrySet()) {
            DumpPart part = each.getValue();
            DumpPart other = found.parts().get(each.getKey());
            if ((other != null && isEqual(part, other, rewordings)) || isLeftOut(part, names)) {
                continue;
            }
            String id = names.id(part);
            if (other != null) {
                boolean options = part.entry().isTable() && part.aspect() == DumpPart.Aspect.DEFINITION;
                result.differences()
                        .add(new Difference(
                                options ? DumpNames.optionsOf(id) : id, names.owner(part), contrast(part, other)));
            } else if (!missing.contains(names.owner(part))) {
                missing.add(id);
                result.differences().add(new Difference(id, names.owner(part), "is missing in the target"));
            }
        }
    }

    private void compareColumnOrder(Side wanted, Side found, DumpNames names, Result result) {
        Map<String, List<String>> inTarget = columns(found, wanted, names::hasOwnPlace);
        columns(wanted, found, names::hasOwnPlace).forEach((table, columns) -> {
            String id = "column order of " + table;
            if (!columns.equals(inTarget.get(table)) && !isSkipped(id) && !isSkipped("table " + table)) {
                result.differences()
                        .add(new Difference(
                                id,
                                "table " + table,
                                "is " + columns + " in the source, and " + inTarget.get(table) + " in the target"));
            }
        });
    }

    /** A column, constraint, trigger, rule or policy that only the target has changes how the source's table behaves. */
    private void judgeOwn(Side wanted, Side found, DumpNames sourceNames, DumpNames names, Result result) {
        Set<String> inSource =
                wanted.parts().values().stream().map(sourceNames::id).collect(toSet());
        found.parts().forEach((key, part) -> {
            DumpPart counterpart = wanted.parts().get(key);
            boolean moreGrants = counterpart != null
                    && part.isGrants()
                    && !linesOnlyIn(part, counterpart).isEmpty();
            if ((counterpart != null && !moreGrants)
                    || part.aspect() == DumpPart.Aspect.OWNER
                    || isLeftOut(part, names)) {
                return;
            }
            String owner = names.owner(part);
            boolean passive = PASSIVE.matcher(part.entry().type()).matches()
                    || part.text().startsWith("CREATE INDEX ");
            if (inSource.contains(owner) && !passive) {
                result.differences().add(new Difference(names.id(part), owner, "is only in the target"));
            } else if (inSource.contains(owner) || owner.equals(names.id(part))) {
                result.own().add(names.id(part));
            }
        });
    }

    private static boolean isEqual(DumpPart part, DumpPart other, Rewordings rewordings) throws SQLException {
        return part.text().equals(other.text())
                || (part.isGrants() ? other.hasGrantsOf(part) : rewordings.explain(part.text(), other.text()));
    }

    private boolean isLeftOut(DumpPart part, DumpNames names) {
        return names.aliases(part).stream().anyMatch(this::isSkipped)
                || (part.entry().type().equals("FK CONSTRAINT")
                        && !names.tables(part.entry()).allMatch(included));
    }

    private boolean isSkipped(String id) {
        return settings.get(MigrationKeys.SKIP).stream().anyMatch(pattern -> Glob.matches(pattern, id));
    }

    /** Shows the first line of each side that the other lacks, unless it may hold a password. */
    private static String contrast(DumpPart part, DumpPart other) {
        if (part.entry().type().matches("USER MAPPING|SERVER")) {
            return "differs in the target";
        }
        return "differs in the target\nSource:  " + shown(linesOnlyIn(part, other)) + "\nTarget:  "
                + shown(linesOnlyIn(other, part));
    }

    private static String shown(List<String> lines) {
        String line = lines.isEmpty()
                ? "(no such line)"
                : ServerUrl.hidePasswords(lines.get(0).strip());
        return line.length() > SHOWN_CHARACTERS ? line.substring(0, SHOWN_CHARACTERS) + "..." : line;
    }

    private static List<String> linesOnlyIn(DumpPart part, DumpPart other) {
        // A line is no other for being the last of its statement.
        Set<String> others =
                other.text().lines().map(line -> line.replaceFirst(";$", "")).collect(toSet());
        return part.text()
                .lines()
                .filter(line -> !others.contains(line.replaceFirst(";$", "")))
                .toList();
    }

    private static Map<String, String> texts(Side side) {
        return side.parts().entrySet().stream()
                .collect(toMap(Map.Entry::getKey, each -> each.getValue().text()));
    }

    /** For each table, the chosen columns that both sides have, in the first side's order. */
    private static Map<String, List<String>> columns(Side side, Side other, Predicate<DumpPart> chosen) {
        Map<String, List<String>> columns = new LinkedHashMap<>();
        side.parts().forEach((key, part) -> {
            if (part.aspect() == DumpPart.Aspect.COLUMN && other.parts().containsKey(key) && chosen.test(part)) {
                columns.computeIfAbsent(part.entry().name(), table -> new ArrayList<>())
                        .add(part.name());
            }
        });
        return columns;
    }

    /** An extension's comment comes from the server's package. */
    private CompletableFuture<Side> start(Supplier<List<DumpEntry>> entries) {
        return Threads.supply("copysync-dump", () -> {
            List<DumpEntry> dump = DumpEntry.withRealViews(entries.get(), rule -> true).stream()
                    .filter(entry ->
                            !entry.isSyncsPublication(settings) && !entry.sql().startsWith("COMMENT ON EXTENSION "))
                    .toList();
            return new Side(dump, DumpPart.of(dump));
        });
    }
}

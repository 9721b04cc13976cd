package io.copysync.target.dialect;

import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.config.StorageKeys.WriteMode;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.postgres.Sql;
import io.copysync.target.dialect.Layout.Placement;
import io.copysync.target.dialect.Layout.SortColumn;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** YugabyteDB. A table is its primary key's index, DDL does not roll back, and writes go out in buffered flushes. */
final class YugabyteDialect extends BaseDialect {
    private static final int BULK_TABLETS = 8;
    private static final String TOO_OLD =
            "This release of YugabyteDB leaves older rows without the default of a column that is added.";
    private static final String UPGRADE = "Upgrade it to 2.20 or later.";
    private static final Pattern RELEASE = Pattern.compile("-YB-(\\d{1,4})\\.(\\d{1,3})\\.(\\d{1,3})");

    YugabyteDialect(Settings settings, Server server) {
        super(
                "yugabytedb",
                Set.of(
                        Trait.CONCURRENT_COPY,
                        Trait.ONLINE_INDEX_BUILDS,
                        Trait.UNLOCKED_REWRITES,
                        Trait.SNAPSHOT_ISOLATION,
                        Trait.TRIMS_NUMERICS,
                        Trait.EQUAL_NODES),
                settings,
                server);
    }

    /** Very large transactions write more slowly here, so bulk batches wait longer but grow only a little. */
    @Override
    Batching batching(WriteMode mode) {
        return mode == WriteMode.BULK ? new Batching(100_000, 64L << 20, Duration.ofSeconds(10)) : super.batching(mode);
    }

    @Override
    TableClauses define(Layout layout) {
        TableClauses definition = new TableClauses(layout);
        Placement placement = layout.placement();
        if (placement == Placement.RANDOM || placement == Placement.REPLICATED) {
            throw layout.mistake("distribution", "must be columns of the key, range or colocated on YugabyteDB.");
        }
        boolean colocated = placement == Placement.COLOCATED
                || (server.colocated() && placement == Placement.DEFAULT && layout.tablets() == null);
        List<SortColumn> ranged = rangedColumns(layout, colocated || placement == Placement.RANGE);
        List<String> hashed = new ArrayList<>(
                placement == Placement.HASH
                        ? layout.distribution()
                        : layout.table().key());
        hashed.removeIf(name -> ranged.stream().anyMatch(column -> column.name().equals(name)));

        definition.distributed = null;
        definition.sortKey = List.of();
        definition.keyColumns = Stream.concat(
                        hashed.isEmpty() ? Stream.of() : Stream.of("(" + Sql.quote(hashed) + ") HASH"),
                        ranged.stream()
                                .map(column -> Sql.quote(column.name()) + (column.descending() ? " DESC" : " ASC")))
                .collect(joining(", "));
        if (colocated || server.colocated()) {
            definition.options = layout.optionsOver("colocation=" + colocated);
        }
        boolean splits =
                !colocated && (!hashed.isEmpty() || layout.table().key().isEmpty());
        if (!splits && layout.tablets() != null) {
            throw layout.mistake("tablets", "needs a hashed key. Remove it, or name columns as the distribution.");
        }
        if (splits && layout.tablets() == null && layout.mode() != WriteMode.NORMAL) {
            // A small batch commits soonest on one tablet. A table that starts with many is rewritten by fewer splits.
            definition.tablets = layout.mode() == WriteMode.SINGLE ? 1 : BULK_TABLETS;
        }
        return definition;
    }

    /** The key's columns that are kept in order: the sort key, then those that the distribution leaves over. */
    private static List<SortColumn> rangedColumns(Layout layout, boolean all) {
        List<String> key = layout.table().key();
        List<String> sorted = layout.sortKey().stream().map(SortColumn::name).toList();
        if (!key.containsAll(layout.distribution())) {
            throw layout.mistake("distribution", "must lie within the key " + key + " on YugabyteDB.");
        }
        if (!key.containsAll(sorted) || !Collections.disjoint(sorted, layout.distribution())) {
            throw layout.mistake(
                    "sort-key", "must lie within the key " + key + ", and outside the distribution, on YugabyteDB.");
        }
        List<SortColumn> ranged = new ArrayList<>(layout.sortKey());
        if (all || layout.placement() == Placement.HASH) {
            key.stream()
                    .filter(name ->
                            !sorted.contains(name) && !layout.distribution().contains(name))
                    .forEach(name -> ranged.add(new SortColumn(name, false)));
        } else {
            // A row's newest version is looked up without its time, and a hash serves only look-ups by all its columns.
            layout.table()
                    .keeping()
                    .keep()
                    .versionColumn()
                    .filter(name -> key.contains(name) && !sorted.contains(name))
                    .ifPresent(name -> ranged.add(new SortColumn(name, true)));
        }
        return ranged;
    }

    /** A table that takes several statements gets its name last, so that a crash leaves nothing half made under it. */
    @Override
    public List<String> createTable(Table table, TableName source, boolean withKey) {
        if (isTooOld()) {
            throw new NeedsAttentionException(TOO_OLD + "\n" + UPGRADE);
        }
        YugabyteKeys.refuseUnindexable(table, source);
        TableClauses definition = creatable(table, source);
        if (definition.layout.partitioning() == null) {
            return definition.create(table.name(), withKey);
        }
        TableName draft = definition.sibling("_copysync");
        List<String> statements = new ArrayList<>();
        statements.add("DROP TABLE IF EXISTS " + Sql.quote(draft));
        statements.addAll(definition.create(draft, withKey));
        statements.add("ALTER TABLE " + Sql.quote(draft) + " RENAME TO "
                + Sql.quote(table.name().name()));
        return statements;
    }

    @Override
    public String copyOptions() {
        return ", ROWS_PER_TRANSACTION 0";
    }

    @Override
    public Map<String, String> sessionSettings() {
        int buffer =
                settings.find(StorageKeys.WRITE_BUFFER).orElse(modesInUse().contains(WriteMode.BULK) ? 8192 : 3072);
        Map<String, String> values = new TreeMap<>();
        values.put("ysql_session_max_batch_size", String.valueOf(buffer));
        values.put(
                "ysql_max_in_flight_ops",
                String.valueOf(settings.find(StorageKeys.WRITES_IN_FLIGHT).orElse(4 * buffer)));
        if (isAtLeast(2, 18, 0)) {
            // Without it, release 2.20 makes one remote read for each row of a stage.
            values.put("yb_bnl_batch_size", "1024");
        }
        return values;
    }

    @Override
    public List<Finding> unusedSettings() {
        return settings.isGiven(Keys.WRITERS) && settings.get(Keys.WRITERS) > 1
                ? List.of(Finding.warning(
                        "target.writers has no effect on YugabyteDB, where a batch would not see the commit before it.",
                        "Remove it."))
                : List.of();
    }

    @Override
    public List<String> rowIdentity(Connection connection, TableName table) {
        return readsRowIds() ? List.of("tableoid", "ybctid") : List.of();
    }

    @Override
    public List<Finding> limits(Table table) {
        List<Finding> findings = new ArrayList<>();
        if (isTooOld()) {
            findings.add(Finding.problem(TOO_OLD, UPGRADE));
        }
        if (table.key().isEmpty() && !readsRowIds()) {
            findings.add(Finding.warning(
                    table.name() + " has no key, and this release of YugabyteDB does not let queries read ybctid. To"
                            + " delete one of several equal rows, copysync deletes all of them and inserts the others again.",
                    "Name its key with table.*.key, or use YugabyteDB 2025.1 or later."));
        }
        List<String> numerics = table.columns().stream()
                .filter(column -> column.createdType().equals("numeric"))
                .map(Column::name)
                .toList();
        if (!numerics.isEmpty()) {
            findings.add(Finding.warning(
                    "YugabyteDB stores a numeric without a scale with no trailing zeros, and refuses NaN and infinity. %s has such columns: %s."
                            .formatted(table.name(), String.join(", ", numerics)),
                    "Where that matters, give them a scale or the type text with column.*.type."));
        }
        return findings;
    }

    @Override
    public Retyping retyping(Connection connection, TableName table, String column) throws SQLException {
        return Sql.exists(
                        connection,
                        "SELECT 1 FROM pg_catalog.pg_class WHERE oid = ?::regclass AND relkind = 'p'",
                        Sql.quote(table))
                ? new Retyping.Impossible("YugabyteDB cannot change the type of a partitioned table's column")
                : Retyping.PLAIN;
    }

    /** Read replicas are left out, since they pass each write on to the primary cluster. */
    @Override
    public List<Node> nodes(Connection connection) throws SQLException {
        return Sql.list(connection, """
                SELECT host, public_ip, port, pg_catalog.concat_ws('.', cloud, region, zone), uuid
                FROM pg_catalog.yb_servers() WHERE node_type = 'primary' ORDER BY uuid""", row -> {
            List<String> addresses = new ArrayList<>();
            for (String host : new LinkedHashSet<>(Arrays.asList(row.getString(1), row.getString(2)))) {
                if (host != null && !host.isEmpty()) {
                    addresses.add((host.contains(":") ? "[" + host + "]" : host) + ":" + row.getInt(3));
                }
            }
            return new Node(addresses, row.getString(5), row.getString(4));
        });
    }

    private boolean isTooOld() {
        return !isAtLeast(2, 20, 0);
    }

    private boolean readsRowIds() {
        return isAtLeast(2025, 1, 0) || (isAtLeast(2, 25, 1) && !isAtLeast(2024, 0, 0));
    }

    /** Compares release numbers. Previews go on as 2.x, beside the stable releases that are numbered by year. */
    private boolean isAtLeast(int... wanted) {
        Matcher release = RELEASE.matcher(server.version());
        return !release.find()
                || Arrays.compare(
                                IntStream.rangeClosed(1, 3)
                                        .map(part -> Integer.parseInt(release.group(part)))
                                        .toArray(),
                                wanted)
                        >= 0;
    }

    @Override
    public int rowsPerLoadCommit() {
        return USUAL_ROWS;
    }

    @Override
    public OptionalLong logBytes(Connection connection) {
        return OptionalLong.empty();
    }

    @Override
    List<Finding> hazards(Connection connection, StoredTable stored, TableClauses wanted) throws SQLException {
        String table = Sql.quote(stored.name());
        return Sql.list(
                connection,
                """
                SELECT 'row trigger', tgname, 'ALTER TABLE %s DISABLE TRIGGER %s;' FROM pg_trigger
                WHERE tgrelid = ?::regclass AND NOT tgisinternal AND tgenabled <> 'D' AND tgtype & 1 = 1
                UNION ALL SELECT 'foreign key', conname, 'ALTER TABLE %s DROP CONSTRAINT %s;' FROM pg_constraint
                WHERE conrelid = ?::regclass AND contype = 'f' ORDER BY 1, 2""",
                row -> Finding.warning(
                        "%s has the %s %s. Wherever it fires, writes wait on it and the write buffer cannot fill."
                                .formatted(stored.name(), row.getString(1), row.getString(2)),
                        "Run on the target:  " + row.getString(3).formatted(table, Sql.quote(row.getString(2)))),
                table,
                table);
    }
}

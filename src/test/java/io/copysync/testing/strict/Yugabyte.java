package io.copysync.testing.strict;

import static io.copysync.testing.strict.SqlText.LIST;
import static io.copysync.testing.strict.SqlText.NAME;
import static java.util.stream.Collectors.joining;

import io.copysync.postgres.Sql;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** YugabyteDB's syntax and settings. {@link YugabyteDdl} has its rules for DDL, and yugabyte.sql those for types. */
final class Yugabyte implements Imitation {
    private static final String KEY =
            "(\\bprimary key\\s*|\\bindex\\b[^(]*\\bon (?:only )?" + NAME + "(?: using \\w+)?\\s*)(" + LIST + ")";
    private static final String SPLIT = " split (into \\d+ tablets|at values\\s*" + LIST + ")(?=\\s*$| where\\b)";

    private final boolean is2025;
    private final String release;
    private final Map<String, String> settings = new HashMap<>();
    private final Map<String, YugabyteDdl> ddlByDatabase = new ConcurrentHashMap<>();

    Yugabyte(boolean is2025) {
        this.is2025 = is2025;
        this.release = is2025 ? "15.12-YB-2025.2.6.0-b0" : "11.2-YB-2024.2.4.0-b0";
        settings.put("server_version", release);
        settings.put("server_version_num", is2025 ? "150012" : "110002");
        settings.put("ysql_session_max_batch_size", "0");
        settings.put("ysql_max_in_flight_ops", "10000");
        settings.put("yb_bnl_batch_size", "1024");
        settings.put("yb_enable_batchednl", "on");
        settings.put("yb_prefer_bnl", "on");
        settings.put("yb_fetch_row_limit", "1024");
        settings.put("yb_default_copy_from_rows_per_transaction", "20000");
        settings.put("yb_disable_transactional_writes", "off");
        settings.put("yb_enable_upsert_mode", "off");
        settings.put("yb_read_from_followers", "off");
        settings.put("yb_is_client_ysqlconnmgr", "off");
        settings.put("yb_effective_transaction_isolation_level", "repeatable read");
        if (is2025) {
            settings.put("yb_ddl_transaction_block_enabled", "on");
            settings.put("yb_enable_advisory_locks", "on");
        }
    }

    @Override
    public int postgres() {
        return is2025 ? 15 : 11;
    }

    @Override
    public Map<String, String> settings() {
        return settings;
    }

    @Override
    public String serverObjects() {
        return StrictEngine.resource("yugabyte.sql");
    }

    @Override
    public String defaultIsolation() {
        return "repeatable read";
    }

    @Override
    public TransactionRules transactionRules(String database, Backend backend) {
        return new YugabyteDdl(is2025, database, ddlByDatabase, backend);
    }

    @Override
    public Translation translate(SqlText statement) {
        refuseMissingFeatures(statement);
        SqlText sql = Identity.translate(
                        statement, this, "PostgreSQL " + release + " on x86_64-pc-linux-gnu, rehearsed")
                .replace("\\bybctid\\b", "ctid")
                .replace("\\bisolation level read (un)?committed\\b", "ISOLATION LEVEL REPEATABLE READ")
                .replace(
                        "(^\\s*set\\b.*transaction_isolation\\s*(?:=|to)\\s*)('_*')",
                        set -> set.word(2).startsWith("'read") ? set.group(1) + "'repeatable read'" : set.group(0));
        if (sql.startsWith("copy\\b")) {
            sql = sql.replace(",\\s*rows_per_transaction \\d+|\\brows_per_transaction \\d+\\s*,", "")
                    .replace("(with\\s*)?\\(\\s*rows_per_transaction \\d+\\s*\\)", "");
        }
        if (sql.startsWith("(create|alter) (\\w+ )?(table|index)\\b")) {
            sql = withoutPlacement(sql);
        }
        List<String> checks = sql
                .find("^\\s*alter table (?:if exists )?(?:only )?(" + NAME + ").*\\balter (column )?" + NAME
                        + " (set data )?type\\b")
                .map(retype -> "SELECT pg_rehearsal.check_retype(pg_catalog.to_regclass(" + Sql.literal(retype.group(1))
                        + "))")
                .stream()
                .toList();
        List<String> withoutToast = sql
                .find(YugabyteDdl.CREATE_TEMPORARY)
                .filter(created -> !is2025)
                .map(created -> "SELECT pg_rehearsal.take_toast_from(" + Sql.literal(created.group(1)) + ")")
                .stream()
                .toList();
        return new Translation(sql, checks, withoutToast);
    }

    private void refuseMissingFeatures(SqlText sql) {
        sql.refuse("\\b(ctid|xmin|xmax|cmin|cmax)\\b", "0A000", "system column \"%s\" is not supported yet");
        sql.refuse("\\bmerge(?= into\\b)", "0A000", "%s is not supported yet");
        sql.refuse("^\\s*lock\\b(?!.*\\bin access share mode)", "0A000", "this lock mode is not supported yet");
        if (!is2025) {
            sql.refuse("\\bybctid\\b", "42703", "column \"%s\" does not exist");
            sql.refuse("\\bpg_(try_)?advisory_\\w+", "0A000", "advisory locks are not yet implemented");
            sql.refuse("\\binherits(?=\\s*\\()", "0A000", "%s is not supported yet");
        }
    }

    /** Removes what says where rows are placed, once it is found consistent. */
    private static SqlText withoutPlacement(SqlText sql) {
        boolean ranged = sql.find(KEY)
                .filter(key -> SqlText.items(key.group(2)).get(0).has(" (asc|desc)$"))
                .isPresent();
        if (ranged) {
            sql.refuse("\\bsplit into\\b", "42P16", "HASH columns must be present to split by number of tablets");
        } else {
            sql.refuse("\\bsplit at\\b", "42P16", "SPLIT AT is not supported for hash-partitioned tables");
        }
        sql.refuse("^\\s*create temp.*\\bsplit\\b", "0A000", "a temporary table cannot be split");
        sql.refuse("\\bcolocation\\s*=\\s*true", "0A000", "cannot set colocation true on a non-colocated database");
        return sql.replace(SPLIT, "")
                .replace("\\bwith\\s*\\(\\s*colocation\\s*=\\s*false\\s*\\)|\\bcolocation\\s*=\\s*false\\s*,", "")
                .replace("(?<=index) nonconcurrently\\b", "")
                .replace("\\busing lsm\\b", "USING btree")
                .replace(
                        KEY,
                        key -> key.group(1) + plainKey(key.group(2), key.word(1).startsWith("primary")));
    }

    private static String plainKey(String list, boolean primary) {
        List<SqlText> columns = SqlText.items(list);
        for (int i = 1; i < columns.size(); i++) {
            if (columns.get(i).has(" hash$") && columns.get(i - 1).has(" (asc|desc)$")) {
                throw new Refusal("42P16", "hash column not allowed after an ASC/DESC column");
            }
        }
        return columns.stream()
                .map(column -> column.replace(
                                "^\\((.*)\\)\\s*hash$| " + (primary ? "(hash|asc|desc)$" : "hash$"),
                                order -> order.group(1))
                        .toString())
                .collect(joining(", ", "(", ")"));
    }
}

package io.copysync.target.dialect;

import io.copysync.event.Finding;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/** What an engine can do, and how its tables are made. The writer knows engines only through this. It is immutable, and all threads share it. */
public interface Dialect {
    /** A way in which an engine can differ from the others. */
    enum Trait {
        /** DDL and TRUNCATE roll back with their transaction. It decides the schema strategy. Without it, a TRUNCATE is applied as DELETE. */
        TRANSACTIONAL_DDL,
        /** Several COPYs may load one table at the same time. */
        CONCURRENT_COPY,
        /** A small transaction costs little more than its rows, and leaves the storage as a large one would. */
        CHEAP_COMMITS,
        /** A commit need not wait for the disk, since a later one that waits makes it durable too. */
        ASYNCHRONOUS_COMMITS,
        /** A primary key is best built after the first load. */
        KEY_AFTER_LOAD,
        /** A table that is empty can lose its indexes for a load, and get them back in the same transaction. */
        INDEXES_AFTER_LOAD,
        /** Deleting whole rows and copying them anew is faster than updating them. */
        REPLACE_BEATS_UPDATE,
        /** UPDATE and DELETE lock a whole table against other writers. */
        TABLE_LOCKS,
        /** Advisory locks exist, and keep two instances from running under one name. */
        ADVISORY_LOCKS,
        /** The planner takes a table's size from its last ANALYZE, however much it has grown since. */
        STALE_SIZES,
        /** UPDATE cannot move a row to another partition. */
        ROWS_STAY_IN_PARTITION,
        /** A table without a key can get an index on a hash of its rows, to find the rows that are deleted. */
        ROW_HASH_INDEXES,
        /** Batches may compress large values with LZ4, where the server has it and its owner has chosen no method. */
        LZ4_COMPRESSION,
        /**
         * An index that is built inside a transaction block misses the rows that are written meanwhile. No other DDL can
         * run during a build.
         */
        ONLINE_INDEX_BUILDS,
        /** An ALTER that rewrites a table does not keep writers out. */
        UNLOCKED_REWRITES,
        /** READ COMMITTED may run as snapshot isolation, where the second of two transactions that update a row fails. */
        SNAPSHOT_ISOLATION,
        /** Tables store a {@code numeric} without its trailing zeros. Temp tables keep them. */
        TRIMS_NUMERICS,
        /** Every node takes writes, and {@link #nodes} lists them. */
        EQUAL_NODES,
        /** Some of the server's processes miss a transaction's settings, so the text of a time or a float cannot be compared. */
        UNPINNED_TEXT
    }

    /**
     * A server of a cluster in which any takes writes.
     *
     * @param addresses each {@code host:port} under which it may be reached
     * @param id tells it from the servers of other clusters
     * @param place its {@code cloud.region.zone}
     */
    record Node(List<String> addresses, String id, String place) {}

    /** When a batch is cut, unless the user says otherwise. */
    record Batching(int rows, long bytes, Duration delay) {}

    /** The dialect's name, as {@code target.dialect} spells it. */
    String name();

    boolean has(Trait trait);

    Batching batching();

    /** Whether commits are cheap and no table is in bulk mode, so that small batches do no harm. */
    boolean takesSmallBatches();

    /**
     * Up to how many rows a statement gets as an array parameter, which costs no round trip of its own. Larger groups
     * go by COPY. If it is 0, all do.
     */
    int maxArrayRows();

    /**
     * The statements that create a table in its write mode, in a schema that exists.
     *
     * @param table under the target's names
     * @param source the table's name in the source, which per-table settings use
     * @param withKey false leaves the key to {@link #addKey}, where {@link Trait#KEY_AFTER_LOAD} holds
     */
    List<String> createTable(Table table, TableName source, boolean withKey);

    /** The statements that give an existing table its key, as far as the way it is stored allows one. */
    List<String> addKey(Connection connection, Table table, TableName source) throws SQLException;

    /** The distribution clause for a stage or a state table that is joined on these columns. It may be empty. */
    String distribution(List<String> columns);

    /** The clause that makes a stage or a state table a heap, whatever the database's default is. It may be empty. */
    String heapStorage();

    /** Whether all of an existing table's rows are in append-optimized storage, where a look-up reads a whole block. */
    boolean isAppendOptimized(Connection connection, TableName table) throws SQLException;

    /** Further options for COPY FROM, each after a comma. */
    String copyOptions();

    /** Settings for each session. */
    Map<String, String> sessionSettings();

    /** The system columns that tell an existing table's equal rows apart. Empty if queries cannot read any. */
    List<String> rowIdentity(Connection connection, TableName table) throws SQLException;

    /** What it takes to change the type of an existing table's column. */
    Retyping retyping(Connection connection, TableName table, String column) throws SQLException;

    /** The servers among which connections may be spread. Empty for an engine that has one way in. */
    List<Node> nodes(Connection connection) throws SQLException;

    /** Warnings about a table that hold whether or not it exists yet. */
    List<Finding> limits(Table table);

    /** After how many rows a copy commits. If it is 0, it commits only at its end. */
    int rowsPerLoadCommit();

    /** The columns whose hash places an existing table's rows. Empty where a stage gains nothing by following them. */
    List<String> distributionKey(Connection connection, TableName table) throws SQLException;

    /** Whether an existing table keeps its rows in partitions, although its {@code relkind} does not say so. */
    boolean hasClassicPartitions(Connection connection, TableName table) throws SQLException;

    /** Where an existing table differs from what {@link #createTable} would make, and what slows writes to it. */
    List<Finding> inspect(Connection connection, Table table, TableName source) throws SQLException;

    /** Warnings for the settings that the user gave and that have no effect on this engine. */
    List<Finding> unusedSettings();

    /** Checks the settings as a whole, given the limits that batches really have. */
    List<Finding> inspect(Batching limits);

    /** How many bytes of write-ahead log the whole server has written so far, if it tells. */
    OptionalLong logBytes(Connection connection) throws SQLException;
}

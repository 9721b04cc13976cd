package io.copysync.target.dialect;

import io.copysync.config.StorageKeys.DialectName;
import io.copysync.postgres.Sql;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What a server says about itself.
 *
 * @param postgresVersion as {@code server_version_num} gives it
 * @param speaks the dialects whose SQL it supports
 * @param colocated whether YugabyteDB puts the database's tables in one tablet by default
 * @param version as {@code version()} gives it; empty for a current release
 */
record Server(
        DialectName engine,
        int postgresVersion,
        Set<DialectName> speaks,
        boolean zstd,
        boolean colocated,
        String version) {
    Server(DialectName engine, int postgresVersion, Set<DialectName> speaks, boolean zstd, boolean colocated) {
        this(engine, postgresVersion, speaks, zstd, colocated, "");
    }

    /** What is assumed when no server is asked: a current release with its usual build. */
    static Server assumed(DialectName engine) {
        return new Server(engine, Integer.MAX_VALUE, Set.of(engine), true, false);
    }

    static Server ask(Connection connection) throws SQLException {
        List<String> marks = Sql.strings(connection, """
                SELECT amname::text FROM pg_catalog.pg_am WHERE amname IN ('zedstore', 'mars3')
                UNION ALL SELECT relname::text FROM pg_catalog.pg_class WHERE relname = 'gp_distribution_policy'
                UNION ALL SELECT proname::text FROM pg_catalog.pg_proc WHERE proname = 'yb_is_database_colocated'""");
        String version = Sql.text(connection, "SELECT pg_catalog.version()");
        DialectName engine = engine(version, marks.contains("zedstore"));
        Set<DialectName> speaks = new HashSet<>(List.of(engine, DialectName.POSTGRESQL));
        boolean segments = marks.contains("gp_distribution_policy");
        boolean tablets = marks.contains("yb_is_database_colocated");
        if (segments) {
            speaks.add(DialectName.GREENPLUM);
        }
        if (marks.contains("mars3")) {
            speaks.add(DialectName.YMATRIX);
        }
        if (tablets) {
            speaks.add(DialectName.YUGABYTEDB);
        }
        return new Server(
                engine,
                Integer.parseInt(Sql.text(connection, "SHOW server_version_num")),
                speaks,
                segments && Sql.exists(connection, "SELECT 1 FROM pg_catalog.pg_compression WHERE compname = 'zstd'"),
                tablets && Sql.exists(connection, "SELECT 1 WHERE pg_catalog.yb_is_database_colocated()"),
                version);
    }

    /** The order matters: YMatrix also names Greenplum, and all of them name PostgreSQL. */
    static DialectName engine(String version, boolean hasZedstore) {
        if (version.contains("MatrixDB") || version.contains("YMatrix")) {
            return DialectName.YMATRIX;
        }
        if (version.contains("Greenplum") || version.contains("Cloudberry")) {
            return DialectName.GREENPLUM;
        }
        if (version.contains("-YB-")) {
            return DialectName.YUGABYTEDB;
        }
        return hasZedstore ? DialectName.ZEDSTORE : DialectName.POSTGRESQL;
    }

    /** Whether it is based on this major version of PostgreSQL or a later one. */
    boolean since(int major) {
        return postgresVersion >= major * 10_000;
    }
}

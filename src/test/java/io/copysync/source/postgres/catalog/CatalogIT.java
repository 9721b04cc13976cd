package io.copysync.source.postgres.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.event.Finding;
import io.copysync.postgres.Sql;
import io.copysync.testing.Database;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Reads a real catalog, and runs the fix of each obstacle. */
class CatalogIT {
    private final Database source = Database.source();
    private Catalog catalog = new Catalog(name -> !name.name().startsWith("hidden"), new PublicationName("own", true));
    private Connection connection;

    @BeforeEach
    void connect() throws SQLException {
        connection = source.connect();
    }

    @AfterEach
    void close() throws SQLException {
        connection.close();
        source.close();
    }

    @Test
    void allPartitionsWithOneObstacleAreNamedAndFixedAtOnce() throws SQLException {
        source.execute("""
                CREATE TABLE t (v int) PARTITION BY LIST (v); CREATE TABLE fine PARTITION OF t FOR VALUES IN (0);
                CREATE UNLOGGED TABLE t1 PARTITION OF t FOR VALUES IN (1); CREATE UNLOGGED TABLE t2 PARTITION OF t DEFAULT;
                ALTER TABLE fine REPLICA IDENTITY FULL""");
        assertThat(fix()).contains("unlogged partitions", "public.t1, public.t2");
        assertThat(fix()).contains("public.t1, public.t2 have no primary key").doesNotContain("fine");
        assertThat(table("t").obstacle()).isNull();
    }

    @Test
    void aGeneratedKeyIsUsedWhereTheLogHasItAndOtherwiseWholeRowsAre() throws SQLException {
        source.execute("CREATE TABLE t (v int, id int GENERATED ALWAYS AS (v + 1) STORED PRIMARY KEY)");
        boolean logged = connection.getMetaData().getDatabaseMajorVersion() >= 18;
        if (!logged) {
            assertThat(fix()).contains("has a generated column");
        }
        assertThat(table("t").obstacle()).isNull();
        assertThat(table("t").key().columns()).isEqualTo(logged ? List.of("id") : List.of());
    }

    @Test
    void aTypeThatIsReplacedDuringTheReadIsSeenUnderItsName() throws SQLException {
        source.execute("CREATE DOMAIN code AS int; CREATE TABLE t (id int PRIMARY KEY, c code)");
        AtomicBoolean replaced = new AtomicBoolean();
        catalog = new Catalog(
                name -> {
                    if (!replaced.getAndSet(true)) {
                        source.execute("CREATE DOMAIN sign AS int; ALTER TABLE t ALTER c TYPE sign; DROP DOMAIN code");
                    }
                    return true;
                },
                new PublicationName("own", true));

        assertThat(table("t").attributes().get(1).column().type()).endsWith("sign");
    }

    /** A view stands in for PostgreSQL 19's catalog, which lists an excepted table as it does a published one. */
    @Test
    void aTableThatAPublicationOfAllTablesExceptsIsNotPublished() throws SQLException {
        source.execute("""
                CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE other (id int PRIMARY KEY);
                CREATE PUBLICATION theirs FOR ALL TABLES; CREATE SCHEMA newer;
                CREATE VIEW newer.pg_publication_rel AS SELECT 1::oid AS oid, oid AS prpubid, 't'::regclass::oid AS prrelid,
                  true AS prexcept, NULL::pg_node_tree AS prqual, NULL::int2vector AS prattrs FROM pg_publication""");
        Sql.execute(connection, "SET search_path = newer, pg_catalog");
        catalog = new Catalog(name -> true, new PublicationName("theirs", false));
        assertThat(table("t").obstacle()).contains("EXCEPT list", "tables.exclude=public.t");
        assertThat(table("other").obstacle()).isNull();
    }

    @Test
    void eachMissingRightIsGrantedByItsFix() throws SQLException {
        source.ownerUrl();
        source.execute("CREATE TABLE t (id int PRIMARY KEY); ALTER TABLE t ENABLE ROW LEVEL SECURITY");
        Sql.execute(connection, "SET ROLE " + source.name());
        assertThat(fix()).contains("may not read");
        assertThat(fix()).contains("Row-level security");
        assertThat(fix()).contains("does not own");
        assertThat(table("t").obstacle()).isNull();
    }

    @Test
    void aUsersPublicationIsCompletedByTheFix() throws SQLException {
        catalog = new Catalog(name -> true, new PublicationName("theirs", false));
        source.execute("CREATE TABLE t (id int PRIMARY KEY) PARTITION BY HASH (id); CREATE PUBLICATION theirs");
        assertThat(fix()).contains("is not in the publication");
        source.execute("DROP PUBLICATION theirs; CREATE PUBLICATION theirs FOR ALL TABLES");
        assertThat(fix()).contains("as one table");
        assertThat(table("t").obstacle()).isNull();
    }

    @Test
    void aReadWaitsForNoLock() throws SQLException {
        source.execute("CREATE TABLE known (id int PRIMARY KEY, g int GENERATED ALWAYS AS (id * 2) STORED)");
        CatalogTable before = table("known");
        source.execute("CREATE TABLE t (LIKE known INCLUDING ALL)");
        Sql.execute(connection, "SET lock_timeout = '10s'");
        try (Connection other = source.connect()) {
            Sql.execute(other, "BEGIN; LOCK known, t");
            assertThat(table("known")).isEqualTo(before);
            assertThat(table("t").obstacle()).contains("locked");
            Sql.execute(other, "COMMIT");
        }
        assertThat(table("t").obstacle()).isNull();
    }

    @Test
    void whatNoLogCarriesIsListedUnlessItIsExcluded() throws SQLException {
        source.execute("""
                CREATE TABLE t (id int PRIMARY KEY); CREATE UNLOGGED TABLE carts (id int); CREATE UNLOGGED TABLE hidden ();
                CREATE MATERIALIZED VIEW totals AS SELECT 1; SELECT lo_create(0);
                CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; CREATE FOREIGN TABLE remote () SERVER s;
                CREATE EXTENSION citext; CREATE TABLE owned (); ALTER EXTENSION citext ADD TABLE owned""");
        List<Finding> findings = catalog.leftBehind(connection);
        assertThat(findings)
                .extracting(finding -> finding.text().split(",", -1)[0])
                .containsExactly(
                        "public.carts is unlogged",
                        "public.owned belongs to the extension citext",
                        "public.remote is a foreign table",
                        "public.totals is a materialized view",
                        "The source has large objects");
        runFix(findings.get(0).fix());
        assertThat(catalog.leftBehind(connection)).hasSize(4);
    }

    private String fix() throws SQLException {
        String obstacle = table("t").obstacle();
        runFix(obstacle);
        return obstacle;
    }

    private void runFix(String message) {
        source.execute(
                message.split("Run on the source:", -1)[1].lines().findFirst().orElseThrow());
    }

    private CatalogTable table(String name) throws SQLException {
        return catalog.read(connection, null).tables().values().stream()
                .filter(table -> table.name().name().equals(name))
                .findFirst()
                .orElseThrow();
    }
}

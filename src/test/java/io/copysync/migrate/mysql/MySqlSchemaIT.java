package io.copysync.migrate.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.migrate.schema.SchemaObject;
import io.copysync.migrate.schema.SourceSchema;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.shape.TablePlan;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.SourceTable;
import io.copysync.source.wiring.LiveSources;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Builds the translated objects in a synced target, and then gives both servers the same statements. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class MySqlSchemaIT {
    private static final String SCHEMA = """
            CREATE TABLE users (
              id int unsigned AUTO_INCREMENT PRIMARY KEY, mail varchar(50) NOT NULL COMMENT 'It''s \\\\ theirs', bio text,
              plan enum('free', 'it''s') NOT NULL, tags set('a', 'b c') DEFAULT 'a,b c',
              changed timestamp(6) NOT NULL DEFAULT current_timestamp(6) ON UPDATE current_timestamp(6),
              UNIQUE KEY same (mail), UNIQUE KEY start (bio(3)), KEY long_one (bio(20)), FULLTEXT KEY words (bio)) COMMENT 'Who buys';
            CREATE TABLE orders (
              id serial, buyer int unsigned, total decimal(8,2) DEFAULT -1.5, n int DEFAULT 2, state varchar(9), due date, j json,
              twice bigint AS (n * 2) STORED, KEY same (total DESC, n),
              CONSTRAINT buyer FOREIGN KEY (buyer) REFERENCES users (id) ON DELETE SET NULL ON UPDATE CASCADE,
              CONSTRAINT amount CHECK (total BETWEEN -2 AND 100 AND n * 2000000000 > -5 AND n % 7 <> 6),
              CONSTRAINT states CHECK (state IN ('new', 'Paid') OR state LIKE 'x\\\\_%' OR char_length(state) = 9),
              CONSTRAINT timely CHECK (NOT (due < '2020-01-01') AND CASE WHEN n = 3 THEN due IS NOT NULL ELSE 1 END),
              CONSTRAINT third CHECK (n / 3 < 1000), KEY (due));
            CREATE TABLE filled (
              id int PRIMARY KEY, t varchar(9) DEFAULT 'é''\\\\', b bit(4) DEFAULT b'11', raw varbinary(4) DEFAULT 'ab', f double DEFAULT 1e-3,
              d datetime DEFAULT '2020-02-03 04:05:06', ts timestamp NULL DEFAULT '2020-02-03 04:05:06', y year DEFAULT 1999,
              tm time DEFAULT '-01:02:03', made datetime DEFAULT now(), u char(36) DEFAULT (uuid()), next int DEFAULT (id + 1));
            CREATE VIEW large AS SELECT id FROM orders; CREATE PROCEDURE tidy() DELETE FROM orders;
            CREATE TRIGGER stamp BEFORE DELETE ON filled FOR EACH ROW SET @gone = 1;
            CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO CALL tidy();
            INSERT INTO users (mail, bio) VALUES ('a', 'abcd'), ('b', NULL), ('c', NULL); DELETE FROM users WHERE mail = 'c'""";

    private MySqlSync sync;
    private MySqlSchema schema;
    private List<TablePlan> plans;
    private SourceSchema.Description description;

    @BeforeAll
    void build() {
        sync = new MySqlSync();
        sync.source("SET time_zone = '+00:00'; " + SCHEMA);
        sync.catchUp();
        Settings settings = Settings.of(Map.of("source.url", sync.url()));
        ShapeRules rules = new ShapeRules(settings);
        try (LiveSource source = LiveSources.open(settings)) {
            plans = rules.mapAll(
                    source.describe().tables().stream().map(SourceTable::table).toList());
        }
        schema = MySqlSchema.open(settings, rules);
        description = schema.describe(plans, SourceSchema.Scope.ALL);
        description.objects().forEach(object -> sync.target().execute(object.create()));
    }

    @AfterAll
    void drop() {
        if (schema != null) {
            schema.close();
        }
        if (sync != null) {
            sync.close();
        }
    }

    @Test
    void bothServersAcceptAndRejectTheSameRows() {
        Map<String, List<String>> rejected = Map.of(
                "users (id, mail, bio, plan, tags)",
                List.of(
                        "9, 'a', NULL, 'free', ''",
                        "9, NULL, NULL, 'free', ''",
                        "9, 'z', 'abcX', 'free', ''",
                        "9, 'z', NULL, 'gold', ''",
                        "9, 'z', NULL, 'free', 'a,z'"),
                "orders (id, buyer, total, n, state, due, j)",
                List.of(
                        "9, 99, 1, 1, NULL, NULL, NULL",
                        "9, 1, 100.01, 1, NULL, NULL, NULL",
                        "9, 1, 1, -1, NULL, NULL, NULL",
                        "9, 1, 1, 13, NULL, NULL, NULL",
                        "9, 1, 1, 1, 'xy', NULL, NULL",
                        "9, 1, 1, 1, NULL, '2019-12-31', NULL",
                        "9, 1, 1, 3, NULL, NULL, NULL",
                        "9, 1, 1, 1, NULL, NULL, '{'"));
        rejected.forEach((table, rows) -> rows.forEach(row -> {
            String insert = "INSERT INTO ~." + table + " VALUES (" + row + ")";
            assertThat(catchThrowable(() -> inSource(insert)))
                    .as("source: " + row)
                    .isNotNull();
            assertThat(catchThrowable(() -> sync.inTarget(insert)))
                    .as("target: " + row)
                    .isNotNull();
        }));
        inBoth("""
                INSERT INTO ~.users (id, mail) VALUES (10, 'd');
                INSERT INTO ~.orders (id, buyer, total, n, state, due, j) VALUES
                  (1, 10, 100, 3, 'NEW', '2020-01-01', '[1]'), (2, 10, NULL, 900, 'X_1', NULL, NULL), (3, 1, -2, NULL, 'ééééééééé', NULL, 'null');
                INSERT INTO ~.orders (id) VALUES (4); UPDATE ~.orders SET n = 4 WHERE id = 3; UPDATE ~.users SET id = 11 WHERE id = 10""");
        assertAlike("SELECT id, buyer, total, n, twice FROM ~.orders ORDER BY id");
        assertAlike("SELECT plan, tags FROM ~.users WHERE id = 11");
        inBoth("DELETE FROM ~.users WHERE id = 11");
        assertAlike("SELECT id, buyer FROM ~.orders ORDER BY id");
    }

    @Test
    void defaultsCommentsAndTimesOfUpdateAreCarried() {
        sync.inTarget("INSERT INTO ~.filled (id) VALUES (1)");
        assertThat(sync.targetRows("""
                SELECT t, b::text, raw::text, f, d, ts AT TIME ZONE 'UTC', y, tm, (made <= localtimestamp)::text, length(u) FROM ~.filled"""))
                .containsExactly(
                        "é'\\|0011|\\x6162|0.001|2020-02-03 04:05:06|2020-02-03 04:05:06|1999|-01:02:03|true|36");
        assertThat(sync.targetRows(
                        "SELECT obj_description('~.users'::regclass), col_description('~.users'::regclass, 2)"))
                .containsExactly("Who buys|It's \\ theirs");
        String update = "UPDATE ~.users SET %s WHERE id = 2 RETURNING (changed > '2001-01-02')::text";
        assertThat(sync.targetRows(update.formatted("changed = '2001-01-01', tags = ''")))
                .containsExactly("false");
        assertThat(sync.targetRows(update.formatted("tags = ''"))).containsExactly("false");
        assertThat(sync.targetRows(update.formatted("tags = 'a'"))).containsExactly("true");
        assertThat(sync.targetRows("SELECT indexname FROM pg_indexes WHERE schemaname = '" + sync.name()
                        + "' AND tablename <> 'filled'"))
                .containsExactlyInAnyOrder(
                        "users_pkey",
                        "users_same_key",
                        "users_start_key",
                        "users_long_one_idx",
                        "orders_pkey",
                        "orders_same_idx",
                        "orders_buyer_idx",
                        "orders_due_idx");
    }

    @Test
    void whatIsNotTranslatedIsListedByName() {
        assertThat(description.untranslated())
                .extracting(Finding::text)
                .map(text -> text.replace(sync.name() + ".", "")
                        .replaceFirst("( is not translated| ignore letter case).*", ""))
                .containsExactlyInAnyOrder(
                        "The default of filled.next",
                        "The check third of orders",
                        "The full-text index words of users",
                        "These columns",
                        "These unique keys",
                        "The view large",
                        "The procedure tidy",
                        "The trigger stamp on filled",
                        "The event nightly");
    }

    @Test
    void countersAndSessionsAreCurrentAndOnlyDdlChangesTheVersion() throws SQLException {
        String version = schema.version();
        try (Connection writer = sync.connect()) {
            String connection = "connection " + Sql.text(writer, "SELECT connection_id()") + " of ";
            writer.setAutoCommit(false);
            Sql.execute(writer, "USE mysql");
            Sql.execute(writer, "INSERT INTO " + sync.name() + ".users (id, mail) VALUES (500, 'late')");
            assertThat(schema.sessions(true))
                    .filteredOn(session -> session.startsWith(connection))
                    .hasSize(1);
            writer.rollback();
        }
        assertThat(schema.nextValues(plans))
                .hasSize(2)
                .contains(new SourceSchema.NextValue(new TableName(sync.name(), "users"), "id", 501));
        assertThat(sync.targetRows(
                        "SELECT count(pg_get_serial_sequence(t, 'id')) FROM unnest('{~.users,~.orders}'::text[]) AS t"))
                .containsExactly("2");
        assertThat(schema.version()).isEqualTo(version);
        sync.source("ALTER TABLE filled ALTER COLUMN y SET DEFAULT 2000");
        assertThat(schema.version()).isNotEqualTo(version);
    }

    @Test
    void aPreparedTransactionIsAWriterAndALackOfPrivilegesIsListed() {
        sync.source("XA START 'late'; INSERT INTO filled (id) VALUES (7); XA END 'late'; XA PREPARE 'late'");
        try {
            assertThat(schema.sessions(true)).anyMatch(session -> session.contains("XA RECOVER"));
        } finally {
            SyncPair.eventually(() -> sync.source("XA ROLLBACK 'late'"));
        }
        sync.source("GRANT SELECT ON " + sync.name() + ".* TO " + sync.asNewUser());
        Settings settings = Settings.of(Map.of("source.url", sync.url()));
        try (MySqlSchema limited = MySqlSchema.open(settings, new ShapeRules(settings))) {
            assertThatThrownBy(() -> limited.sessions(true)).hasMessageContaining("GRANT PROCESS ON *.* TO ");
            SourceSchema.Description seen = limited.describe(plans, SourceSchema.Scope.ALL);
            assertThat(seen.objects()).hasSameSizeAs(description.objects());
            assertThat(seen.untranslated().toString()).contains("privilege PROCESS", "TRIGGER, EVENT, EXECUTE");
        }
    }

    @Test
    void everyObjectCanBeDropped() throws SQLException {
        try (Connection connection = sync.target().connect()) {
            connection.setAutoCommit(false);
            List<SchemaObject> objects = description.objects();
            for (int i = objects.size() - 1; i >= 0; i--) {
                if (objects.get(i).kind() != SchemaObject.Kind.NOT_NULL) {
                    Sql.execute(connection, objects.get(i).drop());
                }
            }
            assertThat(Sql.text(
                            connection,
                            "SELECT count(*) FROM pg_class WHERE relnamespace = ?::regnamespace",
                            sync.name()))
                    .as("three tables and their keys")
                    .isEqualTo("6");
            connection.rollback();
        }
    }

    private void inSource(String sql) {
        sync.source("SET sql_mode = 'STRICT_ALL_TABLES'; " + sql.replace("~.", ""));
    }

    private void inBoth(String sql) {
        inSource(sql);
        sync.inTarget(sql);
    }

    private void assertAlike(String query) {
        assertThat(sync.targetRows(query)).isNotEmpty().isEqualTo(sync.sourceRows(query.replace("~.", "")));
    }
}

package io.copysync.source.debezium.postgres;

import static io.copysync.source.debezium.DebeziumRace.CHANGES;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.ServerUrl;
import io.copysync.source.debezium.DebeziumRace;
import io.copysync.testing.SyncPair;
import io.debezium.connector.postgresql.PostgresConnector;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** A {@link DebeziumRace}, which only {@code mvn test -Dtest=PostgresRace} runs. */
class PostgresRace {
    private static final String INSERT = """
            INSERT INTO orders SELECT k, k %% 65536, 'new', k %% 100000 / 100.0, k %% 7, to_timestamp(1.8e9 + k), k %% 2 = 0, md5(k::text)
            FROM (SELECT %s + generate_series(1, %d) AS k) AS ids""";
    private static final String DIGEST = "SELECT count(*), sum(hashtextextended(o::text, 0)) FROM orders o";

    @RegisterExtension
    final SyncPair pair = new SyncPair().set("source.engine", "debezium");

    @Test
    void race(@TempDir Path folder) throws Exception {
        pair.source.execute("""
                CREATE TABLE orders (id bigint PRIMARY KEY, customer int NOT NULL, status text NOT NULL,
                  amount numeric(12,2), qty int, placed timestamptz, paid bool, note text);
                CREATE PUBLICATION peer FOR TABLE orders""");
        lap(folder, "snapshot", INSERT.formatted("0", CHANGES));
        lap(folder, "insert", transactions(CHANGES / 100, INSERT.formatted(CHANGES + " + i * 100", 100)));
        lap(
                folder,
                "mixed",
                transactions(
                        CHANGES / 10,
                        INSERT.formatted(2 * CHANGES + " + i * 4", 4) + """
                ; UPDATE orders SET qty = qty + 1, status = 'paid' WHERE id BETWEEN 1 + i * 7919::bigint %% %1$d AND 5 + i * 7919::bigint %% %1$d;
                DELETE FROM orders WHERE id = %2$d + 1 + i * 10""".formatted(CHANGES - 5, CHANGES)));
    }

    private void lap(Path folder, String workload, String changes) throws Exception {
        String slot = pair.source.name() + "_" + workload;
        pair.source.execute("SELECT pg_create_logical_replication_slot('" + slot + "', 'pgoutput')");
        pair.source.execute(changes);
        ServerUrl url = ServerUrl.parse(pair.source.url());
        String[] address = url.hosts().split(":", -1);
        DebeziumRace.lap(
                folder.resolve(workload),
                pair.arguments("run", "--until-caught-up"),
                () -> assertThat(pair.target.value(DIGEST)).isEqualTo(pair.source.value(DIGEST)),
                List.of(
                        "connector.class=" + PostgresConnector.class.getName(),
                        "database.hostname=" + address[0],
                        "database.port=" + address[1],
                        "database.user=" + url.user(),
                        "database.password=" + Objects.toString(url.password(), ""),
                        "database.dbname=" + pair.source.name(),
                        "plugin.name=pgoutput",
                        "publication.name=peer",
                        "slot.name=" + slot,
                        "snapshot.mode=" + (workload.equals("snapshot") ? "initial" : "no_data")));
    }

    private static String transactions(int count, String body) {
        return "DO $$ BEGIN FOR i IN 0..%d LOOP SET LOCAL enable_seqscan = off; %s; COMMIT; END LOOP; END $$"
                .formatted(count - 1, body);
    }
}

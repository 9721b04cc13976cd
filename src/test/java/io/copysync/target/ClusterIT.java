package io.copysync.target;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.target.wiring.Engines;
import io.copysync.testing.Database;
import io.copysync.testing.SyncPair;
import io.copysync.testing.strict.Form;
import io.copysync.testing.strict.Journal;
import io.copysync.testing.strict.StrictEngine;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Connections to the three nodes of an imitated YugabyteDB, of which the URL names the first. */
class ClusterIT {
    private static final String MARK = "SELECT 'which node'";

    private final StrictEngine engine = StrictEngine.start(Form.YUGABYTEDB_2025);
    private final SyncPair sync = new SyncPair(Database.source(), Database.on(engine.url()));

    private final Resources resources = Engines.newResources();

    @AfterEach
    void close() {
        sync.close();
        engine.close();
    }

    @Test
    void copiesUseSeveralNodes() {
        sync.set("snapshot.workers", "6");
        for (int table = 0; table < 6; table++) {
            sync.source.execute(
                    "CREATE TABLE t%d (id int PRIMARY KEY); INSERT INTO t%1$d SELECT generate_series(1, 5000)"
                            .formatted(table));
        }
        sync.syncAndAssertEqual();
        assertThat(nodesThatRan("COPY \"public\"")).hasSizeGreaterThan(1);
    }

    @Test
    void aSyncSurvivesTheLossOfEachNodeEvenTheOneInItsUrl() {
        sync.set("target.url", url("failed-host-reconnect-delay-secs=0"));
        sync.source.execute("CREATE TABLE t (id serial PRIMARY KEY, round int)");
        sync.start();
        sync.settle();
        for (int lost : List.of(1, 0, 2)) {
            sync.source.execute("INSERT INTO t (round) SELECT 0 FROM generate_series(1, 3000)");
            engine.node(lost).stop();
            try {
                sync.source.execute("UPDATE t SET round = round + 1");
                sync.settle();
                // A command that starts anew needs one of the URL's hosts.
                if (lost != 0) {
                    sync.command("verify").assertExit(0);
                }
            } finally {
                engine.node(lost).start();
            }
            sync.awaitEqual();
        }
    }

    @Test
    void anAddressThatNeverAnswersLeavesTheUrlsHostInUse() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
            list("('127.0.0.1', %d, '', 'a', 'x')".formatted(silent.getLocalPort()));
            // With no limit on a login, a session that waited for the silent address would never be opened.
            assertThat(nodesUsed("connectTimeout=0")).containsExactly(0);
        }
    }

    @Test
    void aPublicAddressServesWhereThePrivateOneIsRefused() {
        list("('127.0.0.2', %d, '127.0.0.1', 'a', 'x')".formatted(engine.node(2).port()));
        SyncPair.eventually(() -> assertThat(nodesUsed("")).contains(2));
    }

    @Test
    void anAddressThatLeadsToAnotherClusterIsNeverUsed() {
        // The list differs by the node that is asked, as if the second node belonged to another cluster.
        list("('127.0.0.1', %d, '', 'a', 'asked ' || pg_backend_pid())"
                .formatted(engine.node(1).port()));
        assertThat(nodesUsed("")).containsExactly(0);
        SyncPair.eventually(() -> assertThat(nodesThatRan("yb_servers()")).contains(1));
    }

    @Test
    void theUrlChoosesThePlacesOrNoSpreading() {
        list("('127.0.0.1', %d, '', 'a', 'x'), ('127.0.0.1', %d, '', 'b', 'y')"
                .formatted(engine.node(1).port(), engine.node(2).port()));
        assertThat(nodesUsed("load-balance=false")).containsExactly(0);
        String preferred = "topology-keys=cloud.region.b:1,cloud.region.*:2";
        SyncPair.eventually(() -> assertThat(nodesUsed(preferred)).containsExactly(0, 2));

        engine.node(2).stop();
        SyncPair.eventually(() -> assertThat(nodesUsed(preferred)).containsExactly(0, 1));
        assertThat(nodesUsed("topology_keys=cloud.region.b&fallback_to_topology_keys_only=true"))
                .containsExactly(0);
    }

    /** Replaces the list of nodes. Each row has a host, a port, a public address, a zone and an id. */
    private void list(String rows) {
        sync.target.execute("""
                SET allow_system_table_mods = on;
                CREATE OR REPLACE FUNCTION pg_catalog.yb_servers()
                RETURNS TABLE (host text, port bigint, num_connections bigint, node_type text, cloud text, region text,
                               zone text, public_ip text, uuid text)
                LANGUAGE sql AS $$
                  SELECT host, port::bigint, 0::bigint, 'primary', 'cloud', 'region', zone, public, id
                  FROM (VALUES %s) AS listed (host, port, public, zone, id)
                $$""".formatted(rows));
    }

    /** The nodes that get six sessions which are open together. The first always goes to the URL's host. */
    private Set<Integer> nodesUsed(String parameters) {
        engine.journal().clear();
        List<TargetSession> sessions = new ArrayList<>();
        try (Target target = Target.open(Settings.of(Map.of("target.url", url(parameters))), resources)) {
            for (int i = 0; i < 6; i++) {
                TargetSession session = target.session();
                sessions.add(session);
                session.run("Cannot mark", () -> Sql.execute(session.connection(), MARK));
            }
            sessions.forEach(Connections::discard);
        }
        return nodesThatRan(MARK);
    }

    private Set<Integer> nodesThatRan(String text) {
        return engine.journal().statements().stream()
                .filter(entry -> entry.sql().contains(text))
                .map(Journal.Entry::node)
                .collect(toSet());
    }

    private String url(String parameters) {
        return sync.target.url() + "?" + parameters;
    }
}

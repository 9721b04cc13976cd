package io.copysync.target.yugabyte;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.Balancing;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import io.copysync.support.Threads;
import io.copysync.target.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import javax.sql.DataSource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens connections to the nodes behind a target's URL. They take turns, and stand in for the URL's hosts while those are
 * down. Any thread may call it. It never connects while it holds its lock, and tries each doubtful address on a thread of its own.
 *
 * <p>A listed address may be private to the cluster's network, so that from here it leads nowhere, or to another server.
 * It is therefore tried in the background first, and each connection to it must list the node that was expected.
 */
public final class Cluster {
    private static final Logger LOG = LoggerFactory.getLogger(Cluster.class);

    private static final Duration FIRST_ANSWER = Duration.ofSeconds(1);
    private static final Duration RETRY_NEVER_REACHED = Duration.ofMinutes(5);
    private static final Map<String, String> IMPATIENT = Map.of("connectTimeout", "2", "loginTimeout", "5");

    private enum Health {
        UNTRIED,
        UP,
        DOWN,
        NEVER_REACHED
    }

    /** One of a node's addresses. The cluster's lock guards the fields that change, which Error Prone cannot check. */
    private static final class Address {
        final String hostAndPort;
        final Dialect.Node node;
        final long listedAt = System.nanoTime();
        Health health = Health.UNTRIED;
        boolean beingTried;
        long retryAt = listedAt;

        Address(String hostAndPort, Dialect.Node node) {
            this.hostAndPort = hostAndPort;
            this.node = node;
        }
    }

    private final ServerUrl url;
    private final Dialect dialect;
    private final Balancing balancing;

    @GuardedBy("this")
    private Map<String, Address> addresses = Map.of();

    @GuardedBy("this")
    private int turn;

    public Cluster(ServerUrl url, Dialect dialect) {
        this.url = url;
        this.dialect = dialect;
        this.balancing = Balancing.of(url);
    }

    /** Connects to the URL's hosts, or to a node if those do not answer. So the URL decides which cluster is meant. */
    public Connection enter(DataSource hosts) throws SQLException {
        if (!usable().isEmpty()) {
            try {
                return connect(url.hosts());
            } catch (SQLException e) {
                if (!SqlErrors.isKnownToPass(e)) {
                    throw e;
                }
                return next(hosts);
            }
        }
        return hosts.getConnection();
    }

    /** Connects to the node whose turn it is, or to the URL's hosts if no node answers. */
    public Connection next(DataSource hosts) throws SQLException {
        awaitFirstAnswers();
        for (Address address : inTurn()) {
            Optional<Connection> connection = open(address);
            if (connection.isPresent()) {
                return connection.orElseThrow();
            }
        }
        return hosts.getConnection();
    }

    /** Reads the nodes through a connection that {@link #enter} has opened. */
    public void survey(Connection connection) throws SQLException {
        List<Dialect.Node> nodes = List.of();
        try {
            nodes = balancing.spreads() ? dialect.nodes(connection) : nodes;
        } catch (SQLException e) {
            if (SqlErrors.isKnownToPass(e)) {
                throw e;
            }
            LOG.warn("Cannot list the target's nodes, so only the URL's hosts are used: {}", SqlErrors.describe(e));
        }
        learn(nodes);
    }

    private synchronized void learn(List<Dialect.Node> nodes) {
        Map<String, Address> listed = new LinkedHashMap<>();
        for (Dialect.Node node : nodes) {
            if (balancing.rank(node.place()).isPresent()) {
                for (String hostAndPort : node.addresses()) {
                    Address known = addresses.get(hostAndPort);
                    listed.put(
                            hostAndPort,
                            known != null && known.node.equals(node) ? known : new Address(hostAndPort, node));
                }
            }
        }
        addresses = listed;
        tryInBackground();
    }

    /** One address for each node that is up. It also starts new tries of those that are not. */
    private synchronized List<Address> usable() {
        tryInBackground();
        Set<String> nodes = new HashSet<>();
        return addresses.values().stream()
                .filter(address -> address.health == Health.UP && nodes.add(address.node.id()))
                .toList();
    }

    private synchronized List<Address> inTurn() {
        List<Address> order = new ArrayList<>(usable());
        order.sort(Comparator.comparingInt(this::rank));
        int preferred = (int) order.stream()
                .filter(address -> rank(address) == rank(order.get(0)))
                .count();
        Collections.rotate(order.subList(0, preferred), -turn++);
        return order;
    }

    private int rank(Address address) {
        return balancing.rank(address.node.place()).orElseThrow();
    }

    /** Gives new addresses a moment, or a run's first connections would all go to the node that answers soonest. */
    private synchronized void awaitFirstAnswers() throws SQLException {
        for (Address address : addresses.values()) {
            long deadline = address.listedAt + FIRST_ANSWER.toNanos();
            while (address.health == Health.UNTRIED && deadline - System.nanoTime() > 0) {
                try {
                    TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
                } catch (InterruptedException e) {
                    Thread.currentThread().interrupt();
                    throw new SQLException("Interrupted while connecting", "08001", e);
                }
            }
        }
    }

    @GuardedBy("this")
    private void tryInBackground() {
        for (Address address : addresses.values()) {
            if (address.health != Health.UP && !address.beingTried && System.nanoTime() - address.retryAt >= 0) {
                address.beingTried = true;
                Threads.start("copysync-node", () -> open(address).ifPresent(Connections::discard));
            }
        }
    }

    private Optional<Connection> open(Address address) {
        Connection connection = null;
        try {
            connection = connect(address.hostAndPort);
            List<Dialect.Node> nodes = dialect.nodes(connection);
            if (nodes.stream().noneMatch(node -> node.id().equals(address.node.id()))) {
                throw new SQLException("It leads to another cluster.");
            }
            answered(address, nodes);
            return Optional.of(connection);
        } catch (SQLException e) {
            Connections.discard(connection);
            failed(address, e);
            return Optional.empty();
        }
    }

    private synchronized void answered(Address address, List<Dialect.Node> nodes) {
        address.health = Health.UP;
        address.beingTried = false;
        // An address that is no longer listed may belong to a cluster that the URL has stopped leading to.
        if (addresses.containsValue(address)) {
            learn(nodes);
        }
        notifyAll();
    }

    private synchronized void failed(Address address, SQLException cause) {
        boolean everReached = address.health == Health.UP || address.health == Health.DOWN;
        if (address.health == Health.UP || address.health == Health.UNTRIED) {
            LOG.info("Not using the target's node at {} for now: {}", address.hostAndPort, SqlErrors.describe(cause));
        }
        address.health = everReached ? Health.DOWN : Health.NEVER_REACHED;
        address.beingTried = false;
        address.retryAt = System.nanoTime() + (everReached ? balancing.retryDelay() : RETRY_NEVER_REACHED).toNanos();
        notifyAll();
    }

    /** Gives up soon, unless the URL has timeouts of its own, since there are other ways in. */
    private Connection connect(String hosts) throws SQLException {
        return Connections.dataSource(url.withHosts(hosts), IMPATIENT).getConnection();
    }
}

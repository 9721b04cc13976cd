package io.copysync.source.debezium.postgres;

import io.copysync.postgres.Connections;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.stream.ReplicationStream;
import io.debezium.jdbc.JdbcConfiguration;
import io.debezium.jdbc.JdbcConnection;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import org.postgresql.replication.PGReplicationStream;

/**
 * Opens the connections for one run of Debezium's connector. They are opened like all others to the source, with the
 * session pinned, and the slot's stream is an {@link AnnotatedStream}.
 */
final class ConnectorConnections implements AutoCloseable {
    /** The connection setting by which the factory finds its run. */
    static final String ID = "copysync.access";

    private static final Map<String, ConnectorConnections> OPEN = new ConcurrentHashMap<>();

    /** Debezium creates this class by its name. */
    public static final class Factory implements JdbcConnection.ConnectionFactory {
        @Override
        public Connection connect(JdbcConfiguration config) throws SQLException {
            ConnectorConnections connections = OPEN.get(config.getString(ID));
            if (connections == null) {
                throw new SQLException("The stream has ended.", "08003");
            }
            return connections.connect(config.hasKey("replication"));
        }
    }

    private final String id = UUID.randomUUID().toString();
    private final InFlightLimit inFlight = new InFlightLimit();
    private final Slot slot;
    private final LongSupplier acknowledged;
    private volatile @Nullable Connection replication;
    private volatile @Nullable AnnotatedStream stream;
    private volatile @Nullable SQLException refusal;

    private ConnectorConnections(Slot slot, LongSupplier acknowledged) {
        this.slot = slot;
        this.acknowledged = acknowledged;
    }

    static ConnectorConnections register(Slot slot, LongSupplier acknowledged) {
        ConnectorConnections connections = new ConnectorConnections(slot, acknowledged);
        OPEN.put(connections.id, connections);
        return connections;
    }

    String id() {
        return id;
    }

    InFlightLimit inFlight() {
        return inFlight;
    }

    /** Returns why a connection could not be opened. Debezium's validation keeps only the message, without its SQLSTATE. */
    Optional<SQLException> refusal() {
        return Optional.ofNullable(refusal);
    }

    void sendStatus() throws SQLException {
        AnnotatedStream started = stream;
        if (started != null) {
            started.forceUpdateStatus();
        }
    }

    /** Frees the slot, even if the connector has failed to. */
    @Override
    public void close() {
        OPEN.remove(id);
        Connection streaming = replication;
        if (streaming != null) {
            Connections.discard(() -> streaming.abort(Runnable::run));
        }
    }

    private Connection connect(boolean forSlot) throws SQLException {
        try {
            if (!forSlot) {
                // Debezium probes this connection while it streams, so a source that has gone silent is noticed.
                return Connections.open(
                        slot.url(),
                        Map.of(
                                "socketTimeout",
                                Long.toString(
                                        ReplicationStream.silenceLimit(slot).toSeconds())));
            }
            Connection opened = ReplicationStream.connect(slot, Map.of());
            replication = opened;
            return StreamInterceptor.intercept(opened, slot, this::annotate);
        } catch (SQLException e) {
            refusal = e;
            throw e;
        }
    }

    private AnnotatedStream annotate(PGReplicationStream raw) {
        AnnotatedStream annotated = new AnnotatedStream(raw, acknowledged, inFlight);
        stream = annotated;
        return annotated;
    }
}

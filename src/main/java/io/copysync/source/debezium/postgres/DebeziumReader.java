package io.copysync.source.debezium.postgres;

import io.copysync.TransientException;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.source.debezium.Engine;
import io.copysync.source.live.Ending;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.stream.LogReader;
import io.copysync.source.postgres.table.LogListener;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Runs Debezium's PostgreSQL connector on a sync's slot, once for each stream. */
public final class DebeziumReader implements LogReader {
    private static final Duration WAIT = Duration.ofMillis(20);

    private final Map<String, String> given;
    private final AtomicLong acknowledged = new AtomicLong();
    private volatile @Nullable ConnectorConnections connections;
    private @Nullable Engine engine;

    /** Checks the driver and the settings that are passed through, and starts nothing. */
    public DebeziumReader(Settings settings) {
        StreamInterceptor.checkDriver(DebeziumReader.class.getClassLoader());
        this.given = PostgresConnectorSettings.passedThrough(settings);
    }

    @Override
    public boolean readsBinary() {
        return false;
    }

    @Override
    public Ending read(Slot slot, LogListener listener, CommitObserver commits) throws SQLException {
        close();
        ConnectorConnections opened = ConnectorConnections.register(slot, acknowledged::get);
        connections = opened;
        RecordTranslator records = new RecordTranslator(listener, commits, opened.inFlight());
        // With an offset that names no processed event, Debezium starts at the LSN and skips nothing.
        Map<String, Long> offset = Map.of("lsn", listener.reached());
        try {
            Engine started = Engine.start(
                    PostgresConnectorSettings.of(slot, opened.id(), given), partition -> offset, List.of());
            engine = started;
            Ending ending = listener.ending();
            while (ending == null) {
                ending = records.read(started.poll(WAIT));
            }
            return ending;
        } catch (Engine.Failure e) {
            throw e.find(SQLException.class)
                    .or(opened::refusal)
                    .orElseThrow(() -> new TransientException(
                            "Debezium failed on the source " + slot.url() + ": " + e.getMessage(), e));
        }
    }

    @Override
    public void acknowledge(long lsn) {
        acknowledged.set(lsn);
    }

    @Override
    public void abort() {
        Connections.discard(connections);
    }

    @Override
    public void close() {
        if (connections != null) {
            Connections.discard(connections::sendStatus);
            Connections.discard(engine);
            connections.close();
        }
        connections = null;
        engine = null;
    }
}

package io.copysync.source.debezium;

import static java.util.Objects.requireNonNull;

import io.copysync.CopySyncException;
import io.copysync.NeedsAttentionException;
import io.copysync.SettingsException;
import io.copysync.TransientException;
import io.copysync.config.DebeziumKeys;
import io.copysync.config.Keys;
import io.copysync.config.ReplayKeys;
import io.copysync.config.Settings;
import io.copysync.event.Position;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.LogIntake;
import io.copysync.source.changelog.format.DebeziumEnvelopes;
import io.copysync.source.changelog.format.DebeziumEvent;
import io.copysync.source.changelog.format.DebeziumEvents;
import io.copysync.source.changelog.format.KafkaMessage;
import io.copysync.source.changelog.format.TableOrigins;
import io.copysync.source.changelog.infer.LogTables;
import io.copysync.source.changelog.json.BadRecord;
import io.copysync.source.changelog.json.Fields;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.apache.kafka.connect.source.SourceRecord;

/**
 * Applies the records of whichever connector {@code source.debezium.connector.class} names. The connector takes its own
 * snapshot, which goes to the target as one transaction, so that an interrupted one leaves nothing behind.
 */
public final class ConnectorStream implements AutoCloseable {
    private static final String STREAM = "debezium";
    private static final String HISTORY = "debezium.history.1:";
    private static final Duration WAIT = Duration.ofMillis(50);

    /** A connector does not report where its source's log ends, so a catch-up ends after this long without a change. */
    private static final Duration QUIET = Duration.ofSeconds(5);

    /** Replace those of Debezium's defaults that lose data. A connector ignores the settings that it does not have. */
    private static final Map<String, String> DEFAULTS = Map.ofEntries(
            Map.entry("provide.transaction.metadata", "true"),
            Map.entry("heartbeat.interval.ms", "1000"),
            Map.entry("poll.interval.ms", "50"),
            Map.entry("max.queue.size.in.bytes", Long.toString(32L << 20)),
            Map.entry("skipped.operations", "none"),
            Map.entry("tombstones.on.delete", "false"),
            Map.entry("event.converting.failure.handling.mode", "fail"),
            Map.entry("include.unknown.datatypes", "true"),
            Map.entry("column.propagate.source.type", ".*"),
            Map.entry("decimal.handling.mode", "string"),
            Map.entry("interval.handling.mode", "string"),
            Map.entry("bigint.unsigned.handling.mode", "precise"),
            Map.entry("enable.time.adjuster", "false"),
            Map.entry("plugin.name", "pgoutput"),
            Map.entry("publish.via.partition.root", "true"));

    private final Settings settings;
    private final LogIntake intake;
    private final String connector;
    private final ConnectRecords records = new ConnectRecords();
    private final DebeziumEnvelopes envelopes;
    private final DebeziumEvents events;
    private final ExistingRowsPolicy rows;
    private final ConnectorOffsets reached;
    private final Engine engine;
    private String committed;
    private int historyStored;
    private boolean inTransaction;
    private boolean atBorder;
    private long sourceMillis;
    private long changedAt = System.nanoTime();

    /**
     * Starts the connector where the intake's target has left off.
     *
     * @param holdsRows whether the target has rows for a source table
     */
    public ConnectorStream(Settings settings, LogIntake intake, Predicate<TableName> holdsRows) {
        Map<String, String> all = new HashMap<>(DEFAULTS);
        all.put("name", settings.get(Keys.NAME));
        all.put("topic.prefix", settings.get(Keys.NAME));
        all.put("slot.name", settings.get(Keys.NAME));
        all.putAll(settings.each(DebeziumKeys.PASS_THROUGH));
        String placeholder =
                all.computeIfAbsent("unavailable.value.placeholder", key -> settings.get(ReplayKeys.PLACEHOLDER));
        this.settings = settings;
        this.intake = intake;
        this.connector = requireNonNull(all.get("connector.class"));
        LogTables tables = new LogTables(
                intake, settings.with(ReplayKeys.PLACEHOLDER.key(), placeholder), ReplayKeys.Format.DEBEZIUM);
        this.envelopes = new DebeziumEnvelopes(settings);
        this.events = new DebeziumEvents(tables, new TableOrigins(tables));
        this.rows = new ExistingRowsPolicy(intake, settings.get(Keys.EXISTING_ROWS), holdsRows);
        this.committed = intake.position(STREAM).orElseGet(new ConnectorOffsets()::write);
        this.reached = ConnectorOffsets.parse(committed);
        List<String> history = List.copyOf(
                new TreeMap<>(intake.notes()).subMap(HISTORY, HISTORY + '~').values());
        this.historyStored = history.size();
        this.engine = start(all, history);
    }

    /** Waits briefly for records, and applies them. */
    public void poll() {
        try {
            for (SourceRecord record : engine.poll(WAIT)) {
                apply(record);
            }
        } catch (Engine.Failure e) {
            throw explain(e, false);
        }
    }

    /** Whether the stream has passed a change that is later than this moment, or has been quiet for a while since. */
    public boolean hasPassed(Instant moment) {
        return atBorder
                && (sourceMillis > moment.toEpochMilli()
                        || (System.nanoTime() - changedAt > QUIET.toNanos()
                                && Instant.now().isAfter(moment.plus(QUIET))));
    }

    /** Acknowledges the positions that the target has committed. Any thread may call this. */
    public void acknowledge(Map<String, String> positions) {
        engine.acknowledge(ConnectorOffsets.parse(requireNonNull(positions.get(STREAM)))::get);
    }

    @Override
    public void close() {
        engine.close();
    }

    private Engine start(Map<String, String> properties, List<String> history) {
        Engine started = null;
        try {
            started = Engine.start(properties, ConnectorOffsets.parse(committed)::get, history);
            while (!started.awaitStart(WAIT) && !intake.stopping()) {
                // The condition does the waiting.
            }
            return started;
        } catch (Engine.Failure e) {
            Connections.discard(started);
            throw explain(e, true);
        }
    }

    private void apply(SourceRecord record) {
        Map<String, ?> offset = Objects.requireNonNullElse(record.sourceOffset(), Map.of());
        String snapshot = Objects.toString(offset.get("snapshot"), "false").toLowerCase(Locale.ROOT);
        boolean inSnapshot = !snapshot.equals("false") && !snapshot.equals("incremental");
        try {
            read(records.read(record), inSnapshot && !snapshot.equals("blocking"));
        } catch (BadRecord e) {
            throw new NeedsAttentionException(
                    "Cannot apply a record of " + record.topic() + ": " + e.inTermsOfSettings(settings));
        }
        if (!offset.isEmpty()) {
            reached.put(record.sourcePartition(), offset);
        }
        boolean wasAtBorder = atBorder;
        atBorder = !inTransaction
                && !events.holding()
                && (!inSnapshot || Boolean.TRUE.equals(offset.get("snapshot_completed")));
        if (atBorder) {
            changedAt = wasAtBorder ? changedAt : System.nanoTime();
            rows.endSnapshot();
            commit();
        }
    }

    private void read(KafkaMessage message, boolean initialSnapshot) {
        Map<String, ?> value = message.value();
        if (value == null) {
            return;
        }
        if (DebeziumEnvelopes.isEvent(value)) {
            DebeziumEvent event = envelopes.read(message);
            if (event != null) {
                change(message, event, initialSnapshot);
            }
        } else if (DebeziumEnvelopes.isMetadata(value)) {
            envelopes.checkMetadata(value);
            inTransaction = value.containsKey("status") ? "BEGIN".equals(value.get("status")) : inTransaction;
            if (!inTransaction) {
                events.release();
            }
        } else {
            throw BadRecord.expected("one of Debezium's events", value);
        }
    }

    private void change(KafkaMessage message, DebeziumEvent event, boolean initialSnapshot) {
        boolean copied = event.operation() == DebeziumEvent.Operation.READ;
        rows.before(events.tableOf(event), copied && initialSnapshot);
        events.apply(message, event);
        changedAt = System.nanoTime();
        if (!copied) {
            sourceMillis = Fields.number(event.source(), "ts_ms");
            intake.committedAt(sourceMillis);
        }
    }

    private void commit() {
        String position = reached.write();
        if (!position.equals(committed)) {
            for (String change : engine.history(historyStored)) {
                intake.remember(HISTORY + "%010d".formatted(historyStored++), change);
            }
            committed = position;
        }
        intake.commit(new Position(STREAM, position));
    }

    private CopySyncException explain(Engine.Failure failure, boolean starting) {
        if (failure.find(ClassNotFoundException.class).isPresent()) {
            return new SettingsException("The class path has no " + failure.getMessage()
                    + ".\nCorrect source.debezium.*, or add the connector's jars as docs/debezium.md says.");
        }
        String message = String.valueOf(failure.getMessage());
        // Validation also fails, with the same words, while the source cannot be reached.
        if (starting
                && message.contains("configuration is not valid")
                && !message.matches("(?s).*(validating|[Cc]onnect to|timed out).*")) {
            return new SettingsException(connector + " refuses source.debezium.*: " + message);
        }
        Optional<SQLException> refusal = failure.find(SQLException.class);
        if (refusal.isPresent()) {
            return SqlErrors.explain(connector + " failed", refusal.get());
        }
        return starting || failure.find(IOException.class).isPresent()
                ? new TransientException(connector + " failed: " + message, failure)
                : new NeedsAttentionException(connector + " failed: " + message, failure);
    }
}

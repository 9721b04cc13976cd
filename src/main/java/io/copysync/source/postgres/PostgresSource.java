package io.copysync.source.postgres;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.source.Intake;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Outline;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StallLimit;
import io.copysync.source.live.StreamPlan;
import io.copysync.source.postgres.catalog.Catalog;
import io.copysync.source.postgres.catalog.FilterFunctions;
import io.copysync.source.postgres.catalog.OutlineReader;
import io.copysync.source.postgres.slot.LogPositions;
import io.copysync.source.postgres.slot.Lsn;
import io.copysync.source.postgres.slot.Publication;
import io.copysync.source.postgres.slot.PublicationEditor;
import io.copysync.source.postgres.slot.PublicationMark;
import io.copysync.source.postgres.slot.Slot;
import io.copysync.source.postgres.slot.SlotFailover;
import io.copysync.source.postgres.slot.StandbySource;
import io.copysync.source.postgres.stream.ContinuityCheck;
import io.copysync.source.postgres.stream.ContinuityNote;
import io.copysync.source.postgres.stream.LogReader;
import io.copysync.source.postgres.stream.SlotStreamer;
import io.copysync.source.postgres.table.TableSurveyor;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A PostgreSQL database as a live source. It owns the control connection, and wires up the classes that do the work. Only
 * snapshots and acknowledgements may come from other threads.
 */
public final class PostgresSource implements LiveSource {
    private static final int OLDEST_VERSION = 13;

    private interface Call<T> {
        T run() throws SQLException;
    }

    private final Connection connection;
    private final Slot slot;
    private final Publication publication;
    private final Catalog catalog;
    private final Duration schemaInterval;
    private final ReadinessCheck readiness;
    private final PublicationEditor editor;
    private final TableSurveyor surveyor;
    private final ContinuityCheck continuity;
    private final SlotStreamer streamer;
    private final boolean standby;
    private final LogReader reader;
    private final StallLimit stalls;
    private final Optional<PublicationMark> mark;
    private volatile @Nullable SourceGuard guard;
    private boolean guardOutlives;
    private boolean awaitsLockedTable;

    private PostgresSource(
            Connection connection,
            ServerUrl url,
            Settings settings,
            Predicate<TableName> included,
            FilterFunctions filters,
            LogReader reader,
            StallLimit stalls)
            throws SQLException {
        this.stalls = stalls;
        this.mark = PublicationMark.of(settings);
        this.connection = connection;
        this.reader = reader;
        this.standby = LogPositions.isStandby(connection);
        this.publication = Publication.of(settings);
        this.slot = new Slot(url, settings.get(Keys.NAME), publication.name()).onServerOf(connection);
        this.schemaInterval = settings.get(Keys.SCHEMA_INTERVAL);
        this.catalog = new Catalog(included, publication.named(), filters);
        this.readiness = new ReadinessCheck(connection, slot, publication, included);
        this.editor = new PublicationEditor(publication, catalog);
        this.surveyor = new TableSurveyor(connection, slot, catalog, schemaInterval);
        this.continuity = new ContinuityCheck(connection, slot);
        this.streamer = new SlotStreamer(connection, slot, reader, surveyor, continuity);
    }

    /** Connects, and changes nothing. */
    public static PostgresSource open(
            Settings settings, Predicate<TableName> included, FilterFunctions filters, LogReader reader) {
        return open(settings, included, filters, reader, new StallLimit());
    }

    static PostgresSource open(
            Settings settings,
            Predicate<TableName> included,
            FilterFunctions filters,
            LogReader reader,
            StallLimit stalls) {
        ServerUrl url = settings.get(Keys.SOURCE_URL);
        try {
            Connection connection = Connections.open(url);
            int version = connection.getMetaData().getDatabaseMajorVersion();
            if (version < OLDEST_VERSION) {
                connection.close();
                throw new NeedsAttentionException("The source " + url + " is PostgreSQL " + version + ". Upgrade it to "
                        + OLDEST_VERSION + " or later.");
            }
            // What is checked on this connection must hold for all the others, so they go to the same server.
            ServerUrl reached = url.hasSeveralHosts() ? url.withHosts(PgDriver.hostOf(connection)) : url;
            return new PostgresSource(connection, reached, settings, included, filters, reader, stalls);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot connect to the source " + url, e);
        }
    }

    @Override
    public String identity() {
        return call("identify", () -> identity(connection));
    }

    static String identity(Connection connection) throws SQLException {
        return Sql.text(
                connection,
                "SELECT format('database %s of system %s', d.oid, system_identifier) FROM pg_control_system(), pg_database d WHERE datname = current_database()");
    }

    @Override
    public List<Finding> check(boolean claimed) {
        return call(
                "check",
                () -> Stream.concat(readiness.check(claimed).stream(), catalog.omittedValues(connection).stream())
                        .toList());
    }

    @Override
    public Survey describe() {
        return call("read the catalog of", surveyor::describe);
    }

    @Override
    public List<Outline> outlines() {
        return call("read the catalog of", () -> OutlineReader.read(connection));
    }

    @Override
    public List<Finding> leftBehind() {
        return call("read the catalog of", () -> catalog.leftBehind(connection));
    }

    @Override
    public String claim(Stored stored) {
        String checkpoint = stored.checkpoint();
        return call("set up the slot " + slot.name() + " in", () -> {
            if (checkpoint != null) {
                continuity.verify(Lsn.parse(checkpoint), stored);
                publication.checkExists(connection);
                SlotFailover.enable(connection, slot);
                return checkpoint;
            }
            // The log is decoded with the catalog of its time, so the publication must be older than the slot.
            slot.drop(connection);
            if (!publication.exists(connection)) {
                publication.create(connection);
            }
            LoggerFactory.getLogger(PostgresSource.class)
                    .info("Creating the slot {}, which waits for the source's open transactions", slot.name());
            continuity.start();
            if (standby) {
                StandbySource.announceWait();
            }
            String start = slot.create(connection);
            SlotFailover.enable(connection, slot);
            return start;
        });
    }

    @Override
    public AutoCloseable takeGuard() {
        if (mark.isPresent()) {
            call("mark the publication in", () -> {
                mark.get().put(connection);
                return true;
            });
        }
        guardOutlives = true;
        return startGuard();
    }

    /** Guards the source for a sync that has not reached its target yet, until the result is closed. */
    public static AutoCloseable guardBeforeFirstRun(Settings settings, Predicate<TableName> included) {
        Optional<PublicationMark> mark = PublicationMark.of(settings);
        if (mark.isEmpty()) {
            return () -> {};
        }
        Publication publication = Publication.of(settings);
        PublicationEditor editor = new PublicationEditor(publication, new Catalog(included, publication.named()));
        editor.onlyProtect();
        return SourceGuard.beforeFirstRun(
                settings.get(Keys.SOURCE_URL), mark.get(), editor, settings.get(Keys.SCHEMA_INTERVAL));
    }

    private SourceGuard startGuard() {
        if (guard == null) {
            guard = SourceGuard.ofRun(slot, identity(), reader, editor, schemaInterval);
        }
        return guard;
    }

    @Override
    public Survey survey(Stored stored) {
        streamer.disconnect();
        return call("survey the tables of", () -> {
            if (publication.own()) {
                publication.checkExists(connection);
            }
            readiness.require();
            PublicationEditor.Result published = editor.update(connection);
            // The stream notices a change after that read of the catalog, and this notices one just before it.
            readiness.requirePublication();
            awaitsLockedTable = published.awaitsAddition();
            startGuard();
            return surveyor.survey(published.view(), published.locked(), stored);
        });
    }

    @Override
    public Optional<SourceTable> asStored(String id) {
        return surveyor.asStored(id);
    }

    @Override
    public boolean isAsSurveyed() {
        return surveyor.isCurrent();
    }

    @Override
    public Snapshot snapshot(int readers, List<List<SourceTable>> wanted) {
        return call("take a snapshot of", () -> {
            if (standby) {
                StandbySource.announceWait();
            }
            Snapshot snapshot = surveyor.snapshot(readers, stalls);
            // Only a sync has a guard. A comparison writes no rows, so it may see commits that the standbys lack.
            if (guard != null && !standby) {
                try (Connection own = slot.open()) {
                    SlotFailover.awaitStandbys(own, Lsn.parse(snapshot.position()));
                } catch (SQLException | RuntimeException e) {
                    snapshot.close();
                    throw e;
                }
            }
            return snapshot;
        });
    }

    @Override
    public String head() {
        return call("read the log position of", () -> LogPositions.head(connection));
    }

    @Override
    public int compare(String position, String other) {
        return Long.compare(Lsn.parse(position), Lsn.parse(other));
    }

    @Override
    public Ending stream(StreamPlan plan, Intake intake) {
        // The sync has not caught up while a table is missing, but the others flow on until that table is published.
        StreamPlan effective = awaitsLockedTable ? plan.withoutGoal() : plan;
        return call("read the log of", () -> streamer.stream(effective, intake));
    }

    @Override
    public boolean isWitness(String noteKey) {
        return noteKey.equals(ContinuityNote.KEY);
    }

    @Override
    public void acknowledge(String position) {
        streamer.acknowledge(Lsn.parse(position));
    }

    @Override
    public Backlog backlog(String checkpoint) {
        return call("read the log position of", () -> LogPositions.backlog(connection, slot, checkpoint));
    }

    @Override
    public List<String> drop() {
        return call("remove the slot and publication from", () -> {
            List<String> removed = new ArrayList<>();
            if (slot.drop(connection)) {
                removed.add("the slot " + slot.name() + " in the source");
            }
            if (publication.own() && publication.exists(connection)) {
                Sql.execute(connection, publication.drop());
                removed.add("the publication " + publication.name() + " in the source");
            }
            return removed;
        });
    }

    @Override
    public void close() {
        editor.onlyProtect();
        if (!guardOutlives) {
            Connections.discard(guard);
        }
        streamer.finish();
        Connections.discard(connection);
    }

    private <T> T call(String doing, Call<T> call) {
        try {
            return call.run();
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot " + doing + " the source " + slot.url(), e);
        }
    }
}

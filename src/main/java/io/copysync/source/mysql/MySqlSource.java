package io.copysync.source.mysql;

import static java.util.Objects.requireNonNull;

import io.copysync.SettingsException;
import io.copysync.config.Keys;
import io.copysync.config.OperationKeys;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.source.Intake;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.Outline;
import io.copysync.source.live.Snapshot;
import io.copysync.source.live.SourceTable;
import io.copysync.source.live.StallLimit;
import io.copysync.source.live.StreamPlan;
import io.copysync.source.mysql.binlog.BinlogStream;
import io.copysync.source.mysql.binlog.BinlogTimeline;
import io.copysync.source.mysql.binlog.TransactionReader;
import io.copysync.source.mysql.catalog.MySqlCatalog;
import io.copysync.source.mysql.catalog.OutlineQuery;
import io.copysync.source.mysql.catalog.Renames;
import io.copysync.source.mysql.catalog.SchemaChangeDetector;
import io.copysync.source.mysql.server.BinlogCheckpoint;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.server.CharacterSets;
import io.copysync.source.mysql.server.ServerDriver;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.snapshot.ConsistentSnapshot;
import io.copysync.source.mysql.value.ValueConverters;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A MySQL or MariaDB server as a live source. It creates nothing on the server, which keeps no binlog for it. */
public final class MySqlSource implements LiveSource {
    private final SourceServer server;
    private final BinlogTimeline timeline;
    private final BinlogStream.Context context;
    private final AtomicInteger streams = new AtomicInteger();
    private final SchemaChangeDetector detector;
    private final ConsistentSnapshot.Context snapshots;
    private volatile SchemaChangeDetector.@Nullable Result surveyed;
    private final AtomicBoolean metDdl = new AtomicBoolean();

    private MySqlSource(
            SourceServer server,
            Settings settings,
            Predicate<TableName> tables,
            BiPredicate<TableName, String> columns,
            StallLimit stalls) {
        CharacterSets charsets = new CharacterSets(server);
        ValueConverters values = new ValueConverters(settings, charsets);
        this.server = server;
        this.timeline = new BinlogTimeline(server, charsets);
        this.context = new BinlogStream.Context(
                server, charsets, timeline, values, tables, columns, settings.get(Keys.SCHEMA_INTERVAL));
        this.snapshots = new ConsistentSnapshot.Context(
                server, values, columns, settings.get(OperationKeys.MAX_SPOOL), stalls, timeline::describe);
        this.detector = new SchemaChangeDetector(
                server, TransactionReader.ddlLog(server, charsets), timeline, values::mayNull, tables);
    }

    /** Connects. The predicates tell which tables and columns are synced. */
    public static LiveSource open(
            Settings settings,
            ServerDriver driver,
            Predicate<TableName> tables,
            BiPredicate<TableName, String> columns) {
        return open(settings, driver, tables, columns, new StallLimit());
    }

    static LiveSource open(
            Settings settings,
            ServerDriver driver,
            Predicate<TableName> tables,
            BiPredicate<TableName, String> columns,
            StallLimit stalls) {
        if (settings.find(Keys.SOURCE_ENGINE).orElse(Keys.Engine.DEBEZIUM) != Keys.Engine.DEBEZIUM) {
            throw new SettingsException("source.engine=pgoutput reads PostgreSQL only. Remove that setting.");
        }
        return new MySqlSource(
                SourceServer.open(settings.get(Keys.SOURCE_URL), driver), settings, tables, columns, stalls);
    }

    @Override
    public String identity() {
        return identityOf(server.id());
    }

    @Override
    public boolean mayContinue(String identity, @Nullable String checkpoint) {
        return identity.replaceFirst(":[^/]*", ":").equals(identityOf(""))
                && checkpoint != null
                && !BinlogCheckpoint.parse(checkpoint).gtids().isEmpty();
    }

    private String identityOf(String serverId) {
        return server.flavor().name().toLowerCase(Locale.ROOT) + ":" + serverId + "/" + server.database();
    }

    @Override
    public List<Finding> check(boolean claimed) {
        return Readiness.check(server, context.includesTable());
    }

    @Override
    public Survey describe() {
        return detector.describe().survey();
    }

    @Override
    public List<Outline> outlines() {
        SchemaChangeDetector.Result last = surveyed;
        return OutlineQuery.read(server, last == null ? new Renames() : last.renames());
    }

    @Override
    public List<Finding> leftBehind() {
        return MySqlCatalog.leftBehind(server, context.includesTable());
    }

    @Override
    public String claim(Stored stored) {
        String checkpoint = stored.checkpoint();
        if (checkpoint == null) {
            return timeline.start().toString();
        }
        timeline.claim(
                BinlogCheckpoint.parse(checkpoint),
                stored.tables().values().stream()
                        .flatMap(table -> Stream.ofNullable(table.position()))
                        .distinct()
                        .map(BinlogCheckpoint::parse)
                        .toList());
        return checkpoint;
    }

    @Override
    public Survey survey(Stored stored) {
        SchemaChangeDetector.Result last = surveyed;
        SchemaChangeDetector.Result result = detector.survey(
                stored, last == null ? Set.of() : last.catalog().tables().keySet(), metDdl.getAndSet(false));
        Readiness.recheck(server, result.suspects());
        surveyed = result;
        return result.survey();
    }

    @Override
    public Optional<SourceTable> asStored(String id) {
        return requireNonNull(surveyed).asStored().apply(id).map(table -> table.toSourceTable(Map.of(), null, null));
    }

    @Override
    public boolean logsCascades() {
        return false;
    }

    @Override
    public Snapshot snapshot(int readers, List<List<SourceTable>> wanted) {

        return new ConsistentSnapshot(snapshots, readers, wanted);
    }

    @Override
    public String head() {
        return timeline.brief(server.head()).toString();
    }

    @Override
    public int compare(String position, String other) {
        return timeline.compare(BinlogCheckpoint.parse(position), BinlogCheckpoint.parse(other));
    }

    @Override
    public Ending stream(StreamPlan plan, Intake intake) {
        BinlogStream stream = new BinlogStream(context, requireNonNull(surveyed), plan, intake);
        try {
            return stream.run(streams.getAndIncrement() == 0);
        } finally {
            streams.decrementAndGet();
            metDdl.compareAndSet(false, stream.metDdl());
        }
    }

    @Override
    public void acknowledge(String position) {}

    @Override
    public Backlog backlog(String checkpoint) {
        if (timeline.isOnOtherServer(BinlogCheckpoint.parse(checkpoint))) {
            return new Backlog(OptionalLong.empty(), OptionalLong.empty());
        }
        BinlogPosition at = BinlogPosition.parse(checkpoint);
        long bytes = server.files().stream()
                .filter(end -> end.isAfter(at))
                .mapToLong(end -> end.offset() - (end.file().equals(at.file()) ? at.offset() : 0))
                .sum();
        return new Backlog(OptionalLong.of(bytes), OptionalLong.empty());
    }

    @Override
    public List<String> drop() {
        return List.of();
    }

    @Override
    public void close() {
        server.close();
    }
}

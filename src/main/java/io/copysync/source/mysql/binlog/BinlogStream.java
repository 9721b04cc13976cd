package io.copysync.source.mysql.binlog;

import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Column;
import io.copysync.event.Finding;
import io.copysync.event.Position;
import io.copysync.event.Table;
import io.copysync.event.TableName;
import io.copysync.source.Intake;
import io.copysync.source.live.Drain;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.source.live.StreamPlan;
import io.copysync.source.mysql.catalog.Lineage;
import io.copysync.source.mysql.catalog.MySqlCatalog;
import io.copysync.source.mysql.catalog.MySqlFingerprint;
import io.copysync.source.mysql.catalog.SchemaChangeDetector;
import io.copysync.source.mysql.catalog.StoredPrograms;
import io.copysync.source.mysql.catalog.TableDefinition;
import io.copysync.source.mysql.server.BinlogCheckpoint;
import io.copysync.source.mysql.server.BinlogEvent;
import io.copysync.source.mysql.server.BinlogPosition;
import io.copysync.source.mysql.server.CharacterSets;
import io.copysync.source.mysql.server.ServerSettings;
import io.copysync.source.mysql.server.SourceServer;
import io.copysync.source.mysql.sql.Effect;
import io.copysync.source.mysql.value.ValueConverters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Delivers transactions from the plan's position on, until the plan's goal or a schema change ends the stream. */
public final class BinlogStream {
    /** The most bytes of a transaction that are buffered. A larger one is read again once its outcome is known. */
    private static final long BUDGET = Math.min(32L << 20, Runtime.getRuntime().maxMemory() / 16);

    /** Comparing the catalog may take at most one twentieth of the time. */
    private static final int CATALOG_SHARE = 20;

    /** What all streams of one source share. */
    public record Context(
            SourceServer server,
            CharacterSets charsets,
            BinlogTimeline timeline,
            ValueConverters values,
            Predicate<TableName> includesTable,
            BiPredicate<TableName, String> includesColumn,
            Duration schemaInterval) {}

    private final Context context;
    private final SourceServer server;
    private final SchemaChangeDetector.Result survey;
    private final StreamPlan plan;
    private final Intake intake;
    private final Map<TableName, BinlogTable> tables = new LinkedHashMap<>();
    private final RowDispatcher rows;
    private final LoggedStatements statements;
    private final MergedWrites merged;
    private final PreparedTransactions prepared;
    private final BinlogCheckpoint checkpoint;
    private final BinlogPosition start;
    private boolean metDdl;

    public BinlogStream(Context context, SchemaChangeDetector.Result survey, StreamPlan plan, Intake intake) {
        this.context = context;
        this.server = context.server();
        this.survey = survey;
        this.plan = plan;
        this.intake = intake;
        this.checkpoint = BinlogCheckpoint.parse(plan.from());
        Map<String, BinlogPosition> positions = new HashMap<>();
        plan.positions()
                .forEach((id, text) ->
                        positions.put(id, context.timeline().place(BinlogCheckpoint.parse(text), checkpoint)));
        List<SchemaChangeDetector.Surveyed> followed = new ArrayList<>();
        plan.drains().forEach((id, drain) -> {
            if (drain.hasDeparted()) {
                followed.add(survey.asStored().apply(id).orElseThrow());
            }
        });
        Set<String> departed =
                followed.stream().map(SchemaChangeDetector.Surveyed::id).collect(toSet());
        survey.tables().stream().filter(table -> !departed.contains(table.id())).forEach(followed::add);
        for (SchemaChangeDetector.Surveyed table : followed) {
            follow(table.id(), table.table(), table.fingerprint(), positions.get(table.id()));
        }
        BinlogPosition always = BinlogPosition.ORIGIN;
        for (SchemaChangeDetector.Surveyed table : followed) {
            for (TableDefinition parent : table.fingerprint().outsiders()) {
                List<Column> columns = parent.columnNames().stream()
                        .map(name -> Column.of(name, "text"))
                        .toList();
                MySqlFingerprint fixed = MySqlFingerprint.startingAt(always, parent, List.of(), null);
                follow("", new Table(parent.name(), columns, List.of()), fixed, null);
            }
        }
        ForeignKeyActions actions = new ForeignKeyActions(server, tables, context.includesColumn(), intake);
        this.merged = new MergedWrites(server, TransactionReader.ddlLog(server, context.charsets()), tables.values());
        this.rows = new RowDispatcher(server, tables.values(), actions, merged, intake);
        this.statements = new LoggedStatements(new StoredPrograms(server), tables.values(), actions);
        // No table needs the log before the earliest copy, unless one is being copied now.
        BinlogPosition needed = plan.positions().size() < followed.size()
                ? BinlogPosition.ORIGIN
                : positions.values().stream().min(Comparator.naturalOrder()).orElse(BinlogPosition.ORIGIN);
        this.start = context.timeline().resume(checkpoint).orLater(needed);
        this.prepared = new PreparedTransactions(server, context.charsets(), start, BUDGET);
    }

    /** Whether it ended at DDL, which the next survey must look for even if the catalog seems the same. */
    public boolean metDdl() {
        return metDdl;
    }

    /** {@code alone} tells that no other stream of this source runs, so that this one may use the sync's server id. */
    public Ending run(boolean alone) {
        BinlogTimeline timeline = context.timeline();
        BinlogPosition goal =
                plan.goal() == null ? null : timeline.place(BinlogCheckpoint.parse(plan.goal()), checkpoint);
        GtidTracker gtids = timeline.trackerAt(start, timeline.isLocal(checkpoint) ? checkpoint : null);
        long nextComparison = System.nanoTime() + context.schemaInterval().toNanos();
        try (TransactionReader log = new TransactionReader(
                server,
                context.charsets(),
                alone ? BinlogReader.follow(server, start) : BinlogReader.consult(server, start),
                BUDGET)) {
            for (boolean first = true; !intake.stopping(); ) {
                Transaction transaction = log.next();
                if (transaction != null) {
                    if (first
                            && timeline.isLocal(checkpoint)
                            && checkpoint.position().file().equals(start.file())) {
                        BinlogContinuity.confirmFile(checkpoint, log.fileCreated());
                    }
                    first = false;
                    if (!transaction.effects.isEmpty() && needsSurvey(transaction)) {
                        metDdl = true;
                        return new Ending.SchemaChanged();
                    }
                    apply(transaction);
                    // A stop may have cut a large transaction short, so it must not be committed.
                    if (intake.stopping()) {
                        break;
                    }
                    gtids.pass(transaction);
                    intake.commit(new Position(
                            LiveSource.STREAM,
                            timeline.reached(transaction.end, log.fileCreated(), gtids.text())
                                    .toString()));
                    if (goal != null && !goal.isAfter(transaction.end)) {
                        return catalogFits() ? new Ending.CaughtUp() : new Ending.SchemaChanged();
                    }
                }
                long now = System.nanoTime();
                if (now - nextComparison > 0) {
                    if (!catalogFits()) {
                        return new Ending.SchemaChanged();
                    }
                    nextComparison = now
                            + Math.max(context.schemaInterval().toNanos(), CATALOG_SHARE * (System.nanoTime() - now));
                }
            }
            return new Ending.Stopped();
        } catch (CopyNeeded e) {
            return e.ending();
        }
    }

    private void follow(String id, Table table, MySqlFingerprint fingerprint, @Nullable BinlogPosition position) {
        Predicate<String> wanted = column -> context.includesColumn().test(table.name(), column);
        Drain drain = plan.drains().get(id);
        tables.putIfAbsent(table.name(), new BinlogTable(id, table, fingerprint, position, drain, era -> {
            LoggedShape shape =
                    (drain == null && era.until().isAfter(fingerprint.since())) || era.equals(fingerprint.current())
                            ? new LoggedShape(table, fingerprint.table(), era)
                            : LoggedShape.of(table, fingerprint.table(), era);
            return new RowDecoder(shape.table(), shape.definition(), shape.era(), wanted, context.values(), server);
        }));
    }

    /** Compares the catalog, which also finds DDL that was kept out of the binlog, and checks the settings again. */
    private boolean catalogFits() {
        Finding.refuse(ServerSettings.check(server), NeedsAttentionException::new);
        return MySqlCatalog.read(server, context.includesTable()).matches(survey.catalog());
    }

    private boolean needsSurvey(Transaction transaction) {
        for (Effect effect : transaction.effects) {
            TableName arrived = Lineage.arrival(effect);
            // The rules follow a renamed table even while it is not included.
            boolean isNew = arrived != null
                    && transaction.end.isAfter(survey.at())
                    && server.inScope(arrived.schema())
                    && (effect instanceof Effect.Renamed
                            || context.includesTable().test(arrived))
                    && !survey.catalog().tables().containsKey(arrived);
            if (isNew
                    || survey.tables().stream()
                            .anyMatch(table -> table.fingerprint().isOutdatedBy(effect, transaction.end))) {
                return true;
            }
        }
        return false;
    }

    private void apply(Transaction transaction) {
        switch (transaction.outcome) {
            case COMMITTED -> deliver(transaction, transaction);
            case PREPARED -> prepared.hold(transaction);
            case ROLLS_BACK_PREPARED -> prepared.forget(transaction.xid);
            case COMMITS_PREPARED -> commitPrepared(transaction);
        }
    }

    private void commitPrepared(Transaction commit) {
        if (taking(commit.end).findAny().isEmpty()) {
            prepared.forget(commit.xid);
            return;
        }
        Transaction firstPhase = prepared.take(commit.xid);
        if (firstPhase == null) {
            taking(commit.end)
                    .forEach(table -> table.cannotApply(
                            "an XA transaction has committed whose rows are no longer in the binlog"));
        } else {
            deliver(firstPhase, commit);
        }
    }

    /** {@code outcome} is the transaction itself, or the XA COMMIT that decides it. */
    private void deliver(Transaction transaction, Transaction outcome) {
        BinlogPosition commit = outcome.end;
        if (transaction.count() > 0 || !transaction.effects.isEmpty()) {
            intake.committedAt(outcome.committedAtMillis());
        }
        transaction.effects.forEach(effect -> deliver(effect, commit));
        if (transaction.count() == 0) {
            return;
        }

        rows.begin();
        List<BinlogEvent> events = transaction.events;
        if (events != null) {
            for (int i = 0; i < events.size(); i++) {
                rows.accept(events.get(i), transaction.isUndone(i), commit);
            }
        } else if (taking(commit).findAny().isPresent()) {
            readAgain(transaction, commit);
        }
    }

    private void deliver(Effect effect, BinlogPosition commit) {
        if (effect instanceof Effect.Truncated truncated) {
            rows.truncate(truncated.table(), commit);
        } else if (effect instanceof Effect.ProgramDefined program) {
            statements.define(program);
        } else if (effect instanceof Effect.Lost lost
                && taking(commit).findAny().isPresent()) {
            if (taking(commit).anyMatch(table -> table.drain == null)) {
                throw new LogGap(lost.why());
            }
            taking(commit).forEach(table -> table.cannotApply("changes are missing from the binlog"));
        } else if (effect instanceof Effect.Written written
                && taking(commit).findAny().isPresent()) {
            statements.check(written, commit);
        }
        merged.statement(effect, commit);
    }

    private void readAgain(Transaction transaction, BinlogPosition commit) {
        try (BinlogReader log = BinlogReader.consult(server, transaction.start)) {
            for (int i = 0; i < transaction.count() && !intake.stopping(); ) {

                BinlogEvent event = log.next();
                if (event != null && (event.type() == BinlogEvent.TABLE_MAP || event.holdsRows())) {
                    rows.accept(event, transaction.isUndone(i++), commit);
                }
            }
        }
    }

    private Stream<BinlogTable> taking(BinlogPosition commit) {
        return tables.values().stream().filter(table -> table.takes(commit));
    }
}

package io.copysync.sync.round;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import io.copysync.NeedsAttentionException;
import io.copysync.config.OperationKeys;
import io.copysync.drain.TableDrain;
import io.copysync.event.TableName;
import io.copysync.event.UserType;
import io.copysync.filter.StreamFilter;
import io.copysync.merge.ApplyMode;
import io.copysync.pipeline.Pipeline;
import io.copysync.pipeline.Quantities;
import io.copysync.postgres.SqlErrors;
import io.copysync.snapshot.SnapshotJob;
import io.copysync.snapshot.TableBinding;
import io.copysync.source.Intake;
import io.copysync.source.live.Drain;
import io.copysync.source.live.Ending;
import io.copysync.source.live.LiveSource;
import io.copysync.source.live.LogGap;
import io.copysync.source.live.StreamPlan;
import io.copysync.state.TableStateStore;
import io.copysync.sync.context.SyncContext;
import io.copysync.sync.survey.Survey;
import io.copysync.target.TargetSession;
import io.copysync.target.deadletter.DeadLetters;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One stretch of the source's log, applied to the tables of one survey. The sync's thread calls each method, which returns
 * once that is durable. Until then the session belongs to the pipeline's writer, which also acknowledges.
 */
public final class LogStream {
    private static final Logger LOG = LoggerFactory.getLogger(LogStream.class);

    private final SyncContext context;
    private final TargetSession session;
    private final LiveSource source;
    private final Survey survey;
    private final List<TableBinding> flowing;
    private final String from;
    private final boolean hasDeadLetters;

    /** The survey's departed tables are always streamed, besides these. */
    public LogStream(
            SyncContext context, TargetSession session, LiveSource source, Survey survey, List<TableBinding> flowing) {
        this.context = context;
        this.session = session;
        this.source = source;
        this.survey = survey;
        this.flowing =
                Stream.concat(flowing.stream(), survey.departed().stream()).toList();
        this.from = survey.checkpoints().offset(LiveSource.STREAM).orElseThrow();
        this.hasDeadLetters = !new DeadLetters(session).counts().isEmpty();
    }

    /**
     * Streams until the goal has been passed, or without an end if there is none.
     *
     * @param mayBeEarly false rules out {@link Ending.Overtaken}
     */
    public Ending follow(@Nullable String goal, boolean mayBeEarly, BooleanSupplier interrupted) {
        boolean early = mayBeEarly
                && !session.firing()
                && flowing.stream()
                        .noneMatch(table -> table.plan().target().keeping().carriesTimes());
        Ending ending = apply(acknowledging(interrupted), goal, early, source::stream);
        if (ending instanceof Ending.CaughtUp) {
            context.meters().lagClock().caughtUp();
        }
        return ending;
    }

    /** Applies every commit up to a position, and none after it. */
    public Ending exactlyTo(String position, BooleanSupplier interrupted) {
        return apply(acknowledging(interrupted), position, false, this::stopAtGoal);
    }

    /**
     * Streams until a copy is done. It acknowledges nothing, since the stream may have to go back to the copy's position.
     * Its batches do not count as progress either, or a copy that always fails would be retried for ever.
     */
    public Ending besideCopy(SnapshotJob job) {
        Pipeline.Owner owner = new Pipeline.Owner(
                () -> context.signals().stopping() || job.isDone(),
                offsets -> context.health().committed());
        return apply(owner, null, false, source::stream);
    }

    private Pipeline.Owner acknowledging(BooleanSupplier interrupted) {
        // An earlier stream may have ended before its last commit was durable, which a further commit waits for.
        session.run(
                TableStateStore.STORING,
                () -> session.transaction().commit(survey.checkpoints(), Map.of(LiveSource.STREAM, from)));
        source.acknowledge(from);
        return new Pipeline.Owner(() -> context.signals().stopping() || interrupted.getAsBoolean(), offsets -> {
            source.acknowledge(requireNonNull(offsets.get(LiveSource.STREAM)));
            context.progressed();
        });
    }

    private Ending stopAtGoal(StreamPlan plan, Intake intake) {
        return StopAtPosition.stream(source, plan, intake);
    }

    private StreamPlan plan(@Nullable String goal, Map<String, Drain> drains, boolean early) {
        Map<String, String> positions = new HashMap<>();
        flowing.forEach(table -> positions.put(
                table.source().id(), table.state().phase().appliesAfter().orElseThrow()));
        // Dead letters hold values as text.
        boolean binary = flowing.stream().allMatch(TableBinding::binary)
                && flowing.stream().noneMatch(table -> StreamFilter.needsText(session.target(), table.plan()))
                && context.settings().get(OperationKeys.ERROR_POLICY) == OperationKeys.ErrorPolicy.STOP
                && !hasDeadLetters;
        return new StreamPlan(from, positions, binary, survey.checkpoints().notes(), goal, drains, true, early);
    }

    private Ending apply(
            Pipeline.Owner owner, @Nullable String goal, boolean early, BiFunction<StreamPlan, Intake, Ending> read) {
        LOG.info("Streaming {} from {}", Quantities.count(flowing.size(), "table"), from);
        Map<String, Function<Pipeline, Drain>> prepared = new HashMap<>();
        draining()
                .forEach(table -> prepared.put(
                        table.source().id(),
                        TableDrain.prepare(session, table, survey.departed().contains(table))));
        Pipeline pipeline = new Pipeline(
                session, survey.tables(), ApplyMode.EXACT, draining().isEmpty(), context.meters(), owner);
        try (pipeline) {
            Map<String, Drain> drains = new HashMap<>();
            prepared.forEach((id, drain) -> drains.put(id, drain.apply(pipeline)));
            Ending ending = read.apply(plan(goal, drains, early), pipeline);
            pipeline.flush();
            return ending;
        } catch (LogGap e) {
            return giveUpDrain(e);
        } catch (NeedsAttentionException e) {
            if (early && pipeline.hasPartOfTransaction()) {
                // The rejected rows may need a commit that was yet to be read.
                return new Ending.Overtaken();
            }
            Optional<TableName> filtered = pipeline.filter().tableToCopyAfter(e);
            for (TableBinding table : flowing) {
                if (table.state().flows()
                        && filtered.equals(Optional.of(table.source().table().name()))) {
                    return new Ending.CopyAgain(
                            table.source().id(),
                            "a filtered row's update omits a large value, which REPLICA IDENTITY FULL on the source would log");
                }
            }
            // A row can outrun the news of the schema change that it needs, such as a new enum label, even if
            // that change has been undone since.
            if (source.isAsSurveyed() && userTypes(source.describe()).equals(userTypes(survey.catalog()))) {
                return giveUpDrain(e);
            }
            return new Ending.SchemaChanged();
        }
    }

    private List<TableBinding> draining() {
        return flowing.stream()
                .filter(table -> table.state().phase().isDraining())
                .toList();
    }

    /**
     * {@code resync} is the way past log that cannot be read, so a table for which it was asked goes without the rest of its
     * log. That is one whose row has failed, or any if it can concern no other. Otherwise this throws the failure.
     */
    private Ending giveUpDrain(RuntimeException failure) {
        List<TableBinding> asked =
                draining().stream().filter(table -> table.state().isResynced()).toList();
        boolean blamesLog = !(failure.getCause() instanceof SQLException cause) || SqlErrors.blamesData(cause);
        return asked.stream()
                .filter(table -> failure instanceof NeedsAttentionException stop
                        && (stop.isInRowOf(table.state().source())
                                || stop.isInRowOf(table.share().table())))
                .findFirst()
                .or(() -> asked.stream()
                        .filter(table -> asked.size() == flowing.size())
                        .findFirst())
                .filter(table -> blamesLog)
                .map(table -> new Ending.CopyAgain(table.source().id(), "a part of the source's log could not be read"))
                .orElseThrow(() -> failure);
    }

    private static Set<List<UserType>> userTypes(LiveSource.Survey catalog) {
        return catalog.tables().stream().map(table -> table.table().types()).collect(toSet());
    }
}

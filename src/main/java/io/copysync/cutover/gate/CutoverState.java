package io.copysync.cutover.gate;

import io.copysync.NeedsAttentionException;
import io.copysync.event.Finding;
import io.copysync.hook.SyncEnd;
import io.copysync.postgres.Sql;
import io.copysync.state.TableStateStore;
import io.copysync.support.StoredFormat;
import io.copysync.support.Wait;
import io.copysync.target.TargetSession;
import io.copysync.target.dialect.Dialect;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Tells a sync about its cutover. While one is under way it holds a lock, which ends with its process, so a sync that has
 * stepped aside goes on if the cutover fails or is killed. A cutover that has succeeded leaves a mark for good.
 */
public final class CutoverState {
    /** Stands for all data in a {@link #claim}. */
    public static final String EVERYTHING = "*";

    private static final StoredFormat<Mark> FORMAT = StoredFormat.of(Mark.class, 1);
    private static final String MARK = "cutover";
    private static final String COPIED = "carried/";
    private static final String LOCK = "pg_catalog.%s(1668248697, pg_catalog.hashtext(%s))";
    private static final Duration LOCK_WAIT = Duration.ofSeconds(5);

    /**
     * The names of these components are stored.
     *
     * @param at when the target became the primary, in ISO 8601
     * @param wayBack whether the opposite direction has been prepared
     */
    public record Mark(String at, boolean wayBack) {}

    private final TargetSession session;

    public CutoverState(TargetSession session) {
        this.session = session;
    }

    public Optional<Mark> mark() {
        return get(MARK).map(text -> FORMAT.read(text, session.state().place(MARK)));
    }

    /** Ends the sync for good. */
    public void storeMark(Instant at, boolean wayBack) {
        session.run(
                TableStateStore.STORING,
                () -> session.state().put(session.connection(), MARK, FORMAT.write(new Mark(at.toString(), wayBack))));
    }

    /** Why a sync that was cut over does not run again. */
    public Optional<SyncEnd> end() {
        return mark().map(mark -> new SyncEnd(
                mark.at(),
                "The sync was cut over, and ends here.",
                Finding.problem(
                        "The sync '" + session.state().syncName() + "' was cut over at " + mark.at()
                                + ". The target is the primary now, and a run would overwrite what was written there.",
                        "To sync into it again all the same, remove the sync first:  copysync drop")));
    }

    /** Whether the target's data of this name, which no log carries, is known to be a copy, so that it may be replaced. */
    public boolean owns(String data) {
        return get(COPIED + data).or(() -> get(COPIED + EVERYTHING)).isPresent();
    }

    public void claim(String data) {
        session.run(
                TableStateStore.STORING,
                () -> session.state().put(session.connection(), COPIED + data, "{\"version\":1}"));
    }

    /** Whether another session is cutting the sync over. */
    public boolean isUnderWay() {
        return hasLocks() && !lock("pg_try_advisory_xact_lock_shared");
    }

    /** {@link #isUnderWay} as an SQL condition for any search path. It is empty on an engine without the lock. */
    public Optional<String> underWayCondition() {
        return hasLocks() ? Optional.of("NOT " + call("pg_try_advisory_xact_lock_shared")) : Optional.empty();
    }

    /** Makes a running sync step aside, and keeps others from starting, until this session's connection ends. */
    public void begin() {
        if (hasLocks() && !Wait.atMost(LOCK_WAIT, Duration.ofMillis(20), () -> lock("pg_try_advisory_lock"))) {
            throw new NeedsAttentionException(
                    "Another cutover of '" + session.state().syncName() + "' is under way.\nWait for it, or stop it.");
        }
    }

    public boolean hasLocks() {
        return session.dialect().has(Dialect.Trait.ADVISORY_LOCKS);
    }

    private boolean lock(String function) {
        return session.call(
                TableStateStore.READING, () -> Sql.exists(session.connection(), "SELECT 1 WHERE " + call(function)));
    }

    private String call(String lockFunction) {
        return LOCK.formatted(
                lockFunction, Sql.literal("cutover of " + session.state().syncName()));
    }

    private Optional<String> get(String key) {
        return session.call(
                TableStateStore.READING,
                () -> session.state().exists(session.connection())
                        ? session.state().get(session.connection(), key)
                        : Optional.empty());
    }
}

package io.copysync.target;

import io.copysync.state.StateTable;
import io.micrometer.core.instrument.MeterRegistry;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * What the caller lends to a sync, and how it uses the target. Each method that changes something returns a copy, and all
 * copies share what the sync learns about its target. Any thread may use them.
 */
public final class Resources {
    private final TargetEngine engine;
    private UserCode userCode = new UserCode();
    private Contention contention = new Contention();
    private @Nullable DataSource dataSource;
    private @Nullable MeterRegistry registry;
    private JobHooks hooks = JobHooks.NONE;
    private boolean fireTriggers;
    private boolean shared;
    private String stateSchema = StateTable.SCHEMA;

    public Resources(TargetEngine engine) {
        this.engine = engine;
    }

    /** Takes connections from this data source instead of {@code target.url}. The sync does not close it. */
    public Resources withDataSource(@Nullable DataSource lent) {
        Resources copy = copy();
        copy.dataSource = lent;
        return copy;
    }

    public Resources withRegistry(@Nullable MeterRegistry lent) {
        Resources copy = copy();
        copy.registry = lent;
        return copy;
    }

    public Resources withHooks(JobHooks given) {
        Resources copy = copy();
        copy.hooks = given;
        return copy;
    }

    /** Lets the target's triggers and foreign keys fire, whatever {@code target.fire-triggers} says. */
    public Resources firingTriggers() {
        Resources copy = copy();
        copy.fireTriggers = true;
        return copy;
    }

    /** Lets several writers work under the sync's name. Each has its own streams, but they may write the same tables. */
    public Resources sharingName() {
        Resources copy = copy();
        copy.shared = true;
        return copy;
    }

    /** Keeps the sync's state table in another schema than {@code copysync}. */
    public Resources keepingStateIn(String schema) {
        Resources copy = copy();
        copy.stateSchema = schema;
        return copy;
    }

    public @Nullable DataSource dataSource() {
        return dataSource;
    }

    public @Nullable MeterRegistry registry() {
        return registry;
    }

    public boolean shared() {
        return shared;
    }

    public Contention contention() {
        return contention;
    }

    TargetEngine engine() {
        return engine;
    }

    UserCode userCode() {
        return userCode;
    }

    JobHooks hooks() {
        return hooks;
    }

    boolean fireTriggers() {
        return fireTriggers;
    }

    String stateSchema() {
        return stateSchema;
    }

    private Resources copy() {
        Resources copy = new Resources(engine);
        copy.userCode = userCode;
        copy.contention = contention;
        copy.dataSource = dataSource;
        copy.registry = registry;
        copy.hooks = hooks;
        copy.fireTriggers = fireTriggers;
        copy.shared = shared;
        copy.stateSchema = stateSchema;
        return copy;
    }
}

package io.copysync.target;

import static java.util.Objects.requireNonNull;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import com.zaxxer.hikari.pool.HikariPool;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import io.copysync.state.StateTable;
import io.copysync.target.dialect.Dialect;
import java.sql.Connection;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.PGSimpleDataSource;

/** The target database: its pool, its dialect, and the sessions that work on it. Any thread may call it. */
public final class Target implements AutoCloseable {
    private final TargetEngine engine;
    private final DataSource connections;
    private final @Nullable HikariDataSource ownPool;
    private final Settings settings;
    private final String label;
    private final String name;
    private final boolean shared;
    private final JobHooks hooks;
    private final boolean triggersWanted;
    private final StateTable state;
    private final SessionSetup setup;

    /** Until the nodes are known, the pool connects to the URL's hosts. The pool's own threads read this. */
    private volatile boolean surveyed;

    private Target(Settings settings, Resources resources, String label) throws SQLException {
        this.engine = resources.engine();
        DataSource lent = resources.dataSource();
        this.ownPool = lent == null ? pool(settings, resources) : null;
        this.connections = lent == null ? requireNonNull(ownPool) : lent;
        this.settings = settings;
        this.label = label;
        this.name = settings.get(Keys.NAME);
        this.shared = resources.shared();
        this.hooks = resources.hooks();
        this.triggersWanted = resources.fireTriggers() || settings.get(Keys.FIRE_TRIGGERS);
        this.state = new StateTable(resources.stateSchema(), name);
        try (Connection connection = connections.getConnection()) {
            this.setup = SessionSetup.probe(connection, settings, triggersWanted);
            if (lent == null) {
                engine.survey(settings.get(Keys.TARGET_URL), setup.dialect(), connection);
                surveyed = true;
            }
        } catch (SQLException | RuntimeException e) {
            Connections.discard(ownPool);
            throw e;
        }
    }

    /** Connects, and changes nothing. */
    public static Target open(Settings settings, Resources resources) {
        String label = resources.dataSource() == null ? "the target " + settings.get(Keys.TARGET_URL) : "the target";
        try {
            return new Target(settings, resources, label);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot connect to " + label, e);
        }
    }

    public TargetSession session() {
        try {
            return new TargetSession(this, connections.getConnection(), setup);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot connect to " + label, e);
        }
    }

    /** Opens a connection that is no session and does not count against the sync's own pool. */
    public Connection connect() throws SQLException {
        if (ownPool == null) {
            return connections.getConnection();
        }
        ServerUrl url = settings.get(Keys.TARGET_URL);
        return engine.enter(url, Connections.dataSource(url));
    }

    public JobHooks hooks() {
        return hooks;
    }

    public Settings settings() {
        return settings;
    }

    /** The sync's name. */
    public String name() {
        return name;
    }

    public Dialect dialect() {
        return setup.dialect();
    }

    /** Whether ordinary triggers and foreign keys fire for what is written. */
    public boolean firing() {
        return setup.firing();
    }

    /** Whether they fire only because the role may not turn them off. */
    public boolean firingUnasked() {
        return firing() && !triggersWanted;
    }

    /**
     * Whether a live sync's batches may overlap. Under snapshot isolation a batch would not see the commit before it. A lent
     * pool serves an application too, so further connections are taken from it only if the user says so.
     */
    public boolean overlapsBatches() {
        return settings.get(Keys.WRITERS) > 1
                && (ownPool != null || settings.isGiven(Keys.WRITERS))
                && dialect().has(Dialect.Trait.CONCURRENT_COPY)
                && !dialect().has(Dialect.Trait.SNAPSHOT_ISOLATION);
    }

    public StateTable state() {
        return state;
    }

    /** Whether other processes write under the same name, as the tasks of a Kafka Connect sink do. */
    public boolean shared() {
        return shared;
    }

    @Override
    public void close() {
        Connections.discard(ownPool);
    }

    TargetEngine engine() {
        return engine;
    }

    private HikariDataSource pool(Settings settings, Resources resources) throws SQLException {
        HikariConfig config = new HikariConfig();
        config.setPoolName("copysync-target");
        ServerUrl url = settings.get(Keys.TARGET_URL);
        DataSource hosts = Connections.dataSource(url);
        config.setDataSource(new PGSimpleDataSource() {
            @Override
            public Connection getConnection(@Nullable String user, @Nullable String password) throws SQLException {
                return surveyed ? engine.next(url, hosts) : engine.enter(url, hosts);
            }
        });
        config.setMinimumIdle(1);
        config.setIdleTimeout(10_000);
        config.setMaximumPoolSize(settings.get(Keys.COPY_WORKERS) + settings.get(Keys.WRITERS) + 3);
        config.setConnectionTimeout(10_000);
        config.setMetricRegistry(resources.registry());
        try {
            return new HikariDataSource(config);
        } catch (HikariPool.PoolInitializationException e) {
            throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getMessage(), e);
        }
    }
}

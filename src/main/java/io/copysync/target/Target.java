package io.copysync.target;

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
import io.micrometer.core.instrument.MeterRegistry;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.postgresql.ds.PGSimpleDataSource;

/** The target database: its pool, its dialect, and the sessions that work on it. Any thread may call it. */
public final class Target implements AutoCloseable {
    /** Work for {@link #withoutSession}. */
    public interface Statements<T> {
        T run(Connection connection) throws SQLException;
    }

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
    private final UserCode userCode;
    private final Contention contention;

    private Target(Settings settings, Resources resources, String label) throws SQLException {
        this.engine = resources.engine();
        this.settings = settings;
        this.label = label;
        this.name = settings.get(Keys.NAME);
        this.shared = resources.shared();
        this.hooks = resources.hooks();
        this.contention = resources.contention();
        this.userCode = resources.userCode();
        this.triggersWanted = resources.fireTriggers() || settings.get(Keys.FIRE_TRIGGERS);
        this.state = new StateTable(resources.stateSchema(), name);
        DataSource lent = resources.dataSource();
        if (lent != null) {
            try (Connection connection = lent.getConnection()) {
                this.setup = SessionSetup.probe(connection, settings, triggersWanted, userCode);
            }
            this.ownPool = null;
            this.connections = lent;
            return;
        }
        ServerUrl url = settings.get(Keys.TARGET_URL);
        Connection first = engine.enter(url, Connections.dataSource(url));
        try {
            this.setup = SessionSetup.probe(first, settings, triggersWanted, userCode);
            setup.applyTo(first);
            engine.survey(url, setup.dialect(), first);
            this.ownPool = pool(first, resources);
            this.connections = ownPool;
        } catch (SQLException | RuntimeException e) {
            Connections.discard(first);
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
            return new TargetSession(this, new Lease(connections.getConnection(), setup, ownPool == null), setup);
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot connect to " + label, e);
        }
    }

    /**
     * Runs statements that each commit by themselves, on a pooled connection as it comes. That costs the server no other
     * statement, even on a lent connection or behind a pooler. So they must work under any settings and search path.
     */
    public <T> T withoutSession(String doing, Statements<T> statements) {
        try (Connection connection = connections.getConnection()) {
            boolean autoCommit = connection.getAutoCommit();
            connection.setAutoCommit(true);
            try {
                return statements.run(connection);
            } finally {
                Connections.discard(() -> connection.setAutoCommit(autoCommit));
            }
        } catch (SQLException e) {
            throw SqlErrors.explain(doing, e);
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

    public Contention contention() {
        return contention;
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

    UserCode userCode() {
        return userCode;
    }

    /** Makes a pool that starts with this connection, and gives each further one its settings. */
    private HikariDataSource pool(Connection first, Resources resources) throws SQLException {
        HikariConfig config = new HikariConfig();
        ServerUrl url = settings.get(Keys.TARGET_URL);
        DataSource hosts = Connections.dataSource(url);
        Queue<Connection> opened = new ConcurrentLinkedQueue<>(List.of(first));
        config.setDataSource(new PGSimpleDataSource() {
            @Override
            public Connection getConnection(@Nullable String user, @Nullable String password) throws SQLException {
                Connection ready = opened.poll();
                return ready != null ? ready : withSettings(engine.next(url, hosts));
            }
        });
        config.setMinimumIdle(1);
        config.setIdleTimeout(10_000);
        config.setMaximumPoolSize(settings.get(Keys.COPY_WORKERS) + settings.get(Keys.WRITERS) + 3);
        config.setConnectionTimeout(10_000);
        MeterRegistry registry = resources.registry();
        // Spark brings a HikariCP from before it knew Micrometer. The pool then has no meters.
        if (HikariConfig.class.getResource("metrics/micrometer/MicrometerMetricsTrackerFactory.class") != null) {
            config.setMetricRegistry(registry);
        }
        try {
            HikariDataSource pool;
            synchronized (registry == null ? config : registry) {
                config.setPoolName(poolName(registry));
                pool = new HikariDataSource(config);
            }
            // The pool has taken the first connection. From now on it keeps no spare one.
            pool.setMinimumIdle(0);
            return pool;
        } catch (HikariPool.PoolInitializationException e) {
            throw e.getCause() instanceof SQLException cause ? cause : new SQLException(e.getMessage(), e);
        }
    }

    /** The name tags the pool's meters. A sync into another target may have the same name and the same registry. */
    private String poolName(@Nullable MeterRegistry registry) {
        String usual = "copysync-target-" + name;
        String free = usual;
        for (int number = 2;
                registry != null
                        && registry.find("hikaricp.connections")
                                        .tag("pool", free)
                                        .gauge()
                                != null;
                number++) {
            free = usual + "-" + number;
        }
        return free;
    }

    private Connection withSettings(Connection connection) throws SQLException {
        try {
            setup.applyTo(connection);
            return connection;
        } catch (SQLException e) {
            Connections.discard(connection);
            throw e;
        }
    }
}

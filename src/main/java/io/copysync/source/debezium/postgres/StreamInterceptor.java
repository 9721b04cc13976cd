package io.copysync.source.debezium.postgres;

import static java.util.Objects.requireNonNull;

import io.copysync.NeedsAttentionException;
import io.copysync.postgres.PgDriver;
import io.copysync.postgres.Sql;
import io.copysync.source.postgres.slot.Slot;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.function.UnaryOperator;
import org.postgresql.PGConnection;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.ReplicationProtocol;
import org.postgresql.replication.PGReplicationConnectionImpl;
import org.postgresql.replication.PGReplicationStream;
import org.postgresql.replication.fluent.logical.ChainedLogicalStreamBuilder;
import org.postgresql.replication.fluent.logical.LogicalReplicationOptions;
import org.postgresql.replication.fluent.physical.PhysicalReplicationOptions;

/**
 * Puts copysync between Debezium and the replication stream that Debezium starts. The driver has no public hook for that,
 * so this class uses pgjdbc's internals. It is the only one on the source's side that does.
 */
final class StreamInterceptor {
    private StreamInterceptor() {}

    /** Refuses a version of the driver that lacks something which this class calls. */
    @SuppressWarnings("ReturnValueIgnored") // A look-up that fails throws.
    static void checkDriver(ClassLoader loader) {
        try {
            Class<?> connection = loader.loadClass("org.postgresql.core.BaseConnection");
            connection.getMethod("getReplicationProtocol");
            loader.loadClass("org.postgresql.replication.PGReplicationConnectionImpl")
                    .getConstructor(connection);
            loader.loadClass("org.postgresql.replication.fluent.logical.ChainedLogicalStreamBuilder")
                    .getMethod("withAutomaticFlush", boolean.class);
        } catch (ReflectiveOperationException e) {
            throw new NeedsAttentionException(
                    "source.engine=debezium cannot work with the PostgreSQL driver on the class path, which lacks "
                            + e.getMessage() + ".\n" + PgDriver.versionAdvice(),
                    e);
        }
    }

    /** Returns a view of a replication connection whose logical stream reads this slot and passes through the wrapper. */
    static Connection intercept(Connection connection, Slot slot, UnaryOperator<PGReplicationStream> wrapper) {
        InvocationHandler calls = (proxy, method, arguments) -> {
            try {
                return switch (method.getName()) {
                    case "unwrap" -> proxy;
                    case "getReplicationAPI" -> new PGReplicationConnectionImpl((BaseConnection) proxy);
                    case "getReplicationProtocol" -> new Protocol(connection, slot, wrapper);
                    default -> method.invoke(connection, arguments);
                };
            } catch (InvocationTargetException e) {
                throw requireNonNull(e.getCause());
            }
        };
        return (Connection) Proxy.newProxyInstance(
                StreamInterceptor.class.getClassLoader(), new Class<?>[] {BaseConnection.class}, calls);
    }

    private record Protocol(Connection connection, Slot slot, UnaryOperator<PGReplicationStream> wrapper)
            implements ReplicationProtocol {
        /** A status interval would become the socket's timeout, which the driver swallows in the middle of a message. */
        @Override
        public PGReplicationStream startLogical(LogicalReplicationOptions options) throws SQLException {
            ChainedLogicalStreamBuilder stream = connection
                    .unwrap(PGConnection.class)
                    .getReplicationAPI()
                    .replicationStream()
                    .logical()
                    .withSlotName(Sql.quote(slot.name()))
                    .withStartPosition(options.getStartLSNPosition())
                    .withAutomaticFlush(false)
                    .withStatusInterval(0, TimeUnit.SECONDS);
            // The driver puts each value between quotes without escaping it.
            slot.pluginOptions(false).forEach((name, value) -> stream.withSlotOption(name, value.replace("'", "''")));
            return wrapper.apply(slot.whenFree(stream::start));
        }

        @Override
        public PGReplicationStream startPhysical(PhysicalReplicationOptions options) {
            throw new UnsupportedOperationException("the slot is a logical one");
        }
    }
}

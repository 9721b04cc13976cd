package io.copysync.testing;

import io.copysync.postgres.EmbeddedServer;
import java.util.Map;
import java.util.Optional;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/**
 * The PostgreSQL servers that tests share: the superuser URL in {@code copysync.test.source} or {@code
 * copysync.test.target}, else a container where Docker answers, else an embedded server.
 */
public final class Servers {
    private static String shared;

    private Servers() {}

    public static String source() {
        return Optional.ofNullable(System.getProperty("copysync.test.source")).orElseGet(Servers::shared);
    }

    public static String target() {
        return Optional.ofNullable(System.getProperty("copysync.test.target")).orElseGet(Servers::shared);
    }

    public static boolean dockerAnswers() {
        return DockerClientFactory.instance().isDockerAvailable();
    }

    private static synchronized String shared() {
        if (shared == null) {
            shared = dockerAnswers()
                    ? container()
                    : EmbeddedServer.start(Map.of()).url("postgres");
        }
        return shared;
    }

    private static String container() {
        GenericContainer<?> server = new GenericContainer<>("postgres:17")
                .withEnv("POSTGRES_PASSWORD", "test")
                .withCommand("postgres -c fsync=off -c wal_level=logical -c max_replication_slots=64"
                        + " -c max_wal_senders=32 -c max_connections=300")
                .withExposedPorts(5432)
                .waitingFor(Wait.forLogMessage(".*ready to accept connections.*", 2));
        server.start();
        return "postgresql://postgres:test@" + server.getHost() + ":" + server.getMappedPort(5432) + "/postgres";
    }
}

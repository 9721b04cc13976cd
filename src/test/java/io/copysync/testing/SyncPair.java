package io.copysync.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.copysync.config.Settings;
import io.copysync.support.Threads;
import io.copysync.sync.SyncSupervisor;
import io.copysync.sync.SyncTimeouts;
import io.copysync.target.wiring.Engines;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** A scratch source and target, and the commands that sync one to the other. Register it, or close it. */
public final class SyncPair implements AfterEachCallback, AutoCloseable {
    /** How long a test waits for a sync before it fails. */
    static final int PATIENCE_SECONDS = Integer.getInteger("copysync.test.patience", 180);

    /** Short pauses and heartbeats, with patience enough for a busy machine. */
    private static final SyncTimeouts QUICK = new SyncTimeouts(
            Duration.ofSeconds(30),
            Duration.ofMinutes(2),
            Duration.ofMillis(50),
            Duration.ofSeconds(1),
            Duration.ofMillis(500));

    public final Database source;
    public final Database target;

    private final Map<String, String> settings = new LinkedHashMap<>();
    private SyncSupervisor running;
    private CompletableFuture<Void> ended;

    public SyncPair() {
        this(Database.source(), Database.target());
    }

    public SyncPair(Database source, Database target) {
        this.source = source;
        this.target = target;
        set("name", source.name()).set("source.url", source.url()).set("target.url", target.url());
        Optional.ofNullable(System.getProperty("copysync.test.write-mode"))
                .ifPresent(mode -> set("target.write-mode", mode));
    }

    public SyncPair set(String key, String value) {
        settings.put(key, value);
        return this;
    }

    public SyncPair unset(String... keys) {
        settings.keySet().removeAll(List.of(keys));
        return this;
    }

    public void both(String sql) {
        source.execute(sql);
        target.execute(sql);
    }

    /** A command line with this pair's settings. */
    public String[] arguments(String... command) {
        List<String> arguments = new ArrayList<>(List.of(command));
        settings.forEach((key, value) -> arguments.addAll(List.of("--set", key + "=" + value)));
        return arguments.toArray(String[]::new);
    }

    public Cli.Result command(String... command) {
        return Cli.run(arguments(command));
    }

    /** The JSON report of a command, which must end with this exit code. */
    public JsonNode json(int exit, String... command) {
        String[] asked = Stream.concat(Stream.of(command), Stream.of("--json")).toArray(String[]::new);
        try {
            return new ObjectMapper().readTree(command(asked).assertExit(exit).out());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public Settings settings() {
        return Settings.of(settings);
    }

    /** Waits until the service has caught up, or else runs a sync until it has. Compares nothing. */
    public void settle() {
        if (running == null) {
            catchUp().assertExit(0);
        } else {
            running.catchUp().orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).join();
        }
    }

    public Cli.Result catchUp() {
        return command("run", "--until-caught-up");
    }

    /** Catches up, asserts that the target equals the source, and returns how many rows had to be copied. */
    public long syncAndAssertEqual() {
        SyncSupervisor once = new SyncSupervisor(Settings.of(settings), Engines.newResources(), QUICK);
        once.runUntilCaughtUp();
        target.assertEquals(source);
        return once.meters().rowsCopied();
    }

    /** Runs statements on the source first. */
    public long syncAndAssertEqual(String sql) {
        source.execute(sql);
        return syncAndAssertEqual();
    }

    /** Starts the sync as a service in this JVM. */
    public SyncSupervisor start() {
        SyncSupervisor service = new SyncSupervisor(Settings.of(settings), Engines.newResources(), QUICK);
        running = service;
        ended = CompletableFuture.runAsync(service::run, work -> Threads.start("service", work));
        return service;
    }

    /** Waits until the service has caught up, and asserts that the target equals the source. */
    public void awaitEqual() {
        running.catchUp().orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS).join();
        target.assertEquals(source);
    }

    /** Waits until a query gives this value in the target, without asking anything of the service. */
    public void awaitInTarget(String query, String value) {
        eventually(() -> assertThat(target.value(query)).isEqualTo(value));
    }

    public static void eventually(org.awaitility.core.ThrowingRunnable assertion) {
        org.awaitility.Awaitility.await()
                .atMost(Duration.ofSeconds(PATIENCE_SECONDS))
                .ignoreExceptionsInstanceOf(RuntimeException.class)
                .untilAsserted(assertion);
    }

    /** Completes when the service ends, with its failure if it has one. */
    public CompletableFuture<Void> ended() {
        return ended;
    }

    public void stop() {
        if (running != null) {
            running.stop();
            ended.exceptionally(failure -> null)
                    .orTimeout(PATIENCE_SECONDS, TimeUnit.SECONDS)
                    .join();
            running = null;
        }
    }

    @Override
    public void afterEach(ExtensionContext context) {
        close();
    }

    @Override
    public void close() {
        stop();
        source.close();
        target.close();
    }
}

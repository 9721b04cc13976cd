package io.copysync.testing;

import io.copysync.config.Settings;
import io.copysync.pipeline.Replication;
import io.copysync.pipeline.Threads;
import io.copysync.target.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** A sync between two scratch databases, driven through the command line. Closing it drops them. */
public final class LiveSync implements AutoCloseable {
    public final Database source = Database.source();
    public final Database target = Database.target();

    private final Map<String, String> settings = new LinkedHashMap<>();
    private Replication running;
    private CompletableFuture<Void> ended;

    public LiveSync() {
        set("name", source.name());
        set("source.url", source.url());
        set("target.url", target.url());
    }

    public LiveSync set(String key, String value) {
        settings.put(key, value);
        return this;
    }

    public Settings settings() {
        return Settings.of(settings);
    }

    /** A command with this sync's settings. */
    public String[] arguments(String... command) {
        List<String> arguments = new ArrayList<>(List.of(command));
        settings.forEach((key, value) -> arguments.addAll(List.of("--set", key + "=" + value)));
        return arguments.toArray(String[]::new);
    }

    public Cli.Result cli(String... command) {
        return Cli.run(arguments(command));
    }

    /** A command's JSON report. */
    public com.fasterxml.jackson.databind.JsonNode json(int exit, String... command) {
        String[] asked = Stream.concat(Stream.of(command), Stream.of("--json")).toArray(String[]::new);
        try {
            return new com.fasterxml.jackson.databind.ObjectMapper()
                    .readTree(cli(asked).assertExit(exit).out());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Waits for the running sync to catch up, or runs one until it has. */
    public void catchUp() {
        if (running == null) {
            cli("run", "--until-caught-up").assertExit(0);
        } else {
            running.catchUp().orTimeout(2, TimeUnit.MINUTES).join();
        }
    }

    /** Starts the sync, and returns when it has caught up. */
    public void start() {
        start(new Replication(settings(), Resources.NONE));
    }

    public void start(Replication sync) {
        running = sync;
        ended = CompletableFuture.runAsync(sync::run, work -> Threads.start("test-sync", work));
        catchUp();
    }

    /** Throws what the sync has failed with. */
    public void stop() {
        if (running != null) {
            running.stop();
            running = null;
            ended.orTimeout(2, TimeUnit.MINUTES).join();
        }
    }

    @Override
    public void close() {
        try (source;
                target) {
            stop();
        }
    }
}

package io.copysync.monitor;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.copysync.SettingsException;
import io.copysync.config.OperationKeys;
import io.copysync.config.Settings;
import io.copysync.config.ValueType;
import io.copysync.support.Threads;
import io.copysync.sync.SyncSupervisor;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The HTTP server of one sync. It answers from memory, so that no request reaches a database. */
public final class Monitor implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Monitor.class);
    private static final String TEXT = "text/plain; charset=utf-8";

    private record Answer(int code, String type, String body) {}

    private final Settings settings;
    private final HttpServer server;
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("copysync-http"));
    private final RecentSamples history = new RecentSamples();

    /** Takes the port, before the sync has touched a server. */
    public Monitor(Settings settings) {
        String host = settings.get(OperationKeys.HTTP_HOST);
        int port = settings.get(OperationKeys.HTTP_PORT);
        this.settings = settings;
        try {
            this.server = HttpServer.create(new InetSocketAddress(host, port), 0);
        } catch (IOException e) {
            throw new SettingsException("Cannot listen on %s:%s: %s.\nFree the port, or change http.port or http.host."
                    .formatted(host, port, e.getMessage()));
        }
        new JvmMemoryMetrics().bindTo(registry);
        LOG.info("The sync's page is at http://{}:{}/", host.contains(":") ? "[" + host + "]" : host, port);
    }

    /** What the sync is to record in. */
    public MeterRegistry registry() {
        return registry;
    }

    /** Starts to answer. */
    public void show(SyncSupervisor sync) {
        threads.execute(() -> history.record(sync.meters()));
        server.setExecutor(threads);
        server.createContext("/", exchange -> {
            try (exchange) {
                send(exchange, answer(exchange, sync));
            }
        });
        server.start();
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
        registry.close();
    }

    private Answer answer(HttpExchange exchange, SyncSupervisor sync) {
        if (!Set.of("GET", "HEAD").contains(exchange.getRequestMethod())) {
            exchange.getResponseHeaders().set("Allow", "GET, HEAD");
            return new Answer(405, TEXT, "Everything here is read-only.\n");
        }
        return switch (exchange.getRequestURI().getPath()) {
            case "/" ->
                new Answer(
                        200,
                        "text/html; charset=utf-8",
                        Page.render(settings, sync.meters(), sync.health(), history.samples()));
            case "/metrics" -> new Answer(200, "text/plain; version=0.0.4; charset=utf-8", registry.scrape());
            case "/health/live" -> new Answer(200, TEXT, "live\n");
            case "/health/ready" -> {
                State state = State.of(sync.health());
                yield new Answer(state == State.STREAMING ? 200 : 503, TEXT, ValueType.word(state) + "\n");
            }
            default -> new Answer(404, TEXT, "There are /, /metrics, /health/live and /health/ready.\n");
        };
    }

    private static void send(HttpExchange exchange, Answer answer) throws IOException {
        exchange.getResponseHeaders().set("Content-Type", answer.type);
        exchange.getResponseHeaders().set("Cache-Control", "no-store");
        exchange.getResponseHeaders()
                .set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:");
        if (exchange.getRequestMethod().equals("HEAD")) {
            exchange.sendResponseHeaders(answer.code, -1);
        } else {
            byte[] body = answer.body.getBytes(UTF_8);
            exchange.sendResponseHeaders(answer.code, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}

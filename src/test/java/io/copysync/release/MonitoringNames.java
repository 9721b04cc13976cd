package io.copysync.release;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.copysync.testing.SyncPair;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs a small sync, and lists the names that dashboards and scripts read: routes, metrics and status fields. */
final class MonitoringNames {
    private static final Pattern METRIC = Pattern.compile("(?m)^(copysync_\\w+)\\{(.*)}");
    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"");

    /** The command line of the version under test. */
    interface Launcher {
        Process start(String... arguments) throws Exception;

        String output(String... arguments) throws Exception;
    }

    private MonitoringNames() {}

    static SortedSet<String> of(Launcher copysync) throws Exception {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        SortedSet<String> names = new TreeSet<>();
        try (SyncPair pair = new SyncPair()) {
            pair.source.execute("CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1)");
            Process sync = copysync.start(pair.arguments("run", "--set", "http.port=" + port));
            try {
                pair.awaitInTarget("SELECT count(*) FROM t", "1");
                pair.source.execute("INSERT INTO t VALUES (2)");
                pair.awaitInTarget("SELECT count(*) FROM t", "2");
                SyncPair.eventually(() -> assertThat(get(port, "/metrics").body())
                        .contains("copysync_lag_bytes", "copysync_batch_size", "copysync_stage_time"));
                SyncPair.eventually(() ->
                        assertThat(get(port, "/health/ready").statusCode()).isEqualTo(200));
                for (String route : List.of("/", "/metrics", "/health/live", "/health/ready")) {
                    names.add("route " + route + " answers " + get(port, route).statusCode());
                }
                for (Matcher metric = METRIC.matcher(get(port, "/metrics").body()); metric.find(); ) {
                    LABEL.matcher(metric.group(2))
                            .results()
                            .forEach(label -> names.add("metric " + metric.group(1) + " by " + label.group(1)));
                }
                fields(
                        "status ",
                        new ObjectMapper().readTree(copysync.output(pair.arguments("status", "--json"))),
                        names);
            } finally {
                sync.destroyForcibly().waitFor();
            }
        }
        return names;
    }

    private static void fields(String path, JsonNode node, SortedSet<String> names) {
        if (node.isArray()) {
            node.forEach(element -> fields(path + "[]", element, names));
        }
        node.properties().forEach(field -> {
            names.add(path + "." + field.getKey());
            fields(path + "." + field.getKey(), field.getValue(), names);
        });
    }

    private static HttpResponse<String> get(int port, String route) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port + route))
                .build();
        return HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString());
    }
}

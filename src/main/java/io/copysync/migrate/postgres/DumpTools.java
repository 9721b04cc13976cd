package io.copysync.migrate.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.copysync.NeedsAttentionException;
import io.copysync.TransientException;
import io.copysync.config.Keys;
import io.copysync.config.MigrationKeys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Setting;
import io.copysync.config.Settings;
import io.copysync.event.Finding;
import io.copysync.event.TableName;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Runs {@code pg_dump} and {@code pg_restore}. The connection's details travel in the environment, never as arguments. */
final class DumpTools {
    private static final Pattern VERSION = Pattern.compile("\\(PostgreSQL\\) (\\d+)");
    private static final Pattern HOST = Pattern.compile("\\[?(.+?)]?(?::(\\d+))?");
    private static final Pattern PASSING_FAILURE = Pattern.compile(
            "statement timeout|lock timeout|deadlock|cache lookup failed|could not open relation|does not exist"
                    + "|server closed|Connection refused|terminating connection|too many clients|failed sanity check");

    /** libpq's variables by the driver's properties. */
    private static final Map<String, String> VARIABLES = Map.ofEntries(
            Map.entry("user", "PGUSER"),
            Map.entry("password", "PGPASSWORD"),
            Map.entry("sslmode", "PGSSLMODE"),
            Map.entry("sslcert", "PGSSLCERT"),
            Map.entry("sslkey", "PGSSLKEY"),
            Map.entry("sslrootcert", "PGSSLROOTCERT"),
            Map.entry("sslNegotiation", "PGSSLNEGOTIATION"),
            Map.entry("channelBinding", "PGCHANNELBINDING"),
            Map.entry("requireAuth", "PGREQUIREAUTH"),
            Map.entry("gssEncMode", "PGGSSENCMODE"),
            Map.entry("kerberosServerName", "PGKRBSRVNAME"),
            Map.entry("options", "PGOPTIONS"),
            Map.entry("loginTimeout", "PGCONNECT_TIMEOUT"));

    private final Settings settings;
    private final ServerUrl url;
    private final String side;

    DumpTools(Settings settings) {
        this(settings, Keys.SOURCE_URL);
    }

    DumpTools(Settings settings, Setting<ServerUrl> server) {
        this.settings = settings;
        this.url = settings.get(server);
        this.side = server.equals(Keys.SOURCE_URL) ? "source" : "target";
    }

    /** Tells if a tool is missing, or is too old to read a server of this major version. */
    List<Finding> check(int serverVersion) {
        String fix = "Install the client programs of PostgreSQL " + serverVersion
                + " or later, and put them on PATH or name their folder:  --set source.pg-bin=FOLDER";
        List<Finding> findings = new ArrayList<>();
        for (String tool : List.of("pg_dump", "pg_restore")) {
            try {
                Matcher version = VERSION.matcher(run(tool, List.of("--version")));
                if (!version.find() || Integer.parseInt(version.group(1)) < serverVersion) {
                    findings.add(Finding.problem(
                            path(tool) + " is older than the " + side + ", which is PostgreSQL " + serverVersion + ".",
                            fix));
                }
            } catch (NeedsAttentionException e) {
                findings.add(Finding.problem(
                        "target.objects=all needs " + path(tool) + ", which is missing or does not run.", fix));
            }
        }
        return findings;
    }

    /** Dumps the schema, and returns its entries in the order in which they are restored. */
    List<DumpEntry> dump() {
        return dump(List.of());
    }

    List<DumpEntry> dump(List<TableName> leftOut) {
        Path archive = temporaryFile();
        try {
            List<String> options = new ArrayList<>(List.of(
                    "--format=custom",
                    "--schema-only",
                    "--no-password",
                    "--no-subscriptions",
                    "--no-sync",
                    "--encoding=UTF8",
                    "--exclude-schema=copysync",
                    "--lock-wait-timeout=10000",
                    "--file=" + archive));
            leftOut.forEach(table -> options.add("--exclude-table=" + Sql.quote(table)));
            run("pg_dump", options);
            List<String> script = new ArrayList<>(List.of("--verbose", "--file=-", archive.toString()));
            if (!settings.get(MigrationKeys.OWNERS)) {
                script.addAll(0, List.of("--no-owner", "--no-privileges"));
            }
            return DumpEntry.parse(run("pg_restore", List.of("--list", archive.toString())), run("pg_restore", script));
        } finally {
            Connections.discard(() -> Files.delete(archive));
        }
    }

    private String run(String tool, List<String> arguments) {
        Path errors = temporaryFile();
        try {
            ProcessBuilder command = new ProcessBuilder(Stream.concat(Stream.of(path(tool)), arguments.stream())
                            .toList())
                    .redirectError(errors.toFile());
            connect(command.environment());
            Process process = command.start();
            String output = new String(process.getInputStream().readAllBytes(), UTF_8);
            if (process.onExit().join().exitValue() == 0) {
                return output;
            }
            String said = ServerUrl.hidePasswords(new String(Files.readAllBytes(errors), UTF_8).strip());
            String message = "Cannot dump the " + side + "'s schema: " + said;
            throw PASSING_FAILURE.matcher(said).find()
                    ? new TransientException(message)
                    : new NeedsAttentionException(message);
        } catch (IOException e) {
            throw new NeedsAttentionException("Cannot run " + path(tool) + ": " + e.getMessage(), e);
        } finally {
            Connections.discard(() -> Files.delete(errors));
        }
    }

    /** Makes libpq reach the server that the driver reaches, whatever this process's own environment says. */
    private void connect(Map<String, String> environment) {
        environment.keySet().removeIf(name -> name.startsWith("PG") && !name.equals("PGPASSFILE"));
        Properties properties = Connections.properties(url);
        VARIABLES.forEach((property, variable) -> {
            if (properties.containsKey(property)) {
                environment.put(variable, properties.getProperty(property));
            }
        });
        if (!properties.getProperty("ssl", "false").equalsIgnoreCase("false")) {
            environment.putIfAbsent("PGSSLMODE", "verify-full");
        }
        if (properties.getProperty("sslfactory", "").endsWith("DefaultJavaSSLFactory")) {
            environment.putIfAbsent("PGSSLROOTCERT", "system");
        }
        String wanted = Map.of("primary", "primary", "secondary", "standby", "preferSecondary", "prefer-standby")
                .get(properties.getProperty("targetServerType", "any"));
        if (wanted != null) {
            environment.put("PGTARGETSESSIONATTRS", wanted);
        }
        List<Matcher> hosts = Stream.of(url.hosts().split(",", -1))
                .map(HOST::matcher)
                .filter(Matcher::matches)
                .toList();
        environment.put("PGHOST", hosts.stream().map(host -> host.group(1)).collect(joining(",")));
        environment.put(
                "PGPORT",
                hosts.stream()
                        .map(host -> Objects.toString(host.group(2), "5432"))
                        .collect(joining(",")));
        if (!url.database().isEmpty()) {
            environment.put("PGDATABASE", url.database());
        }
        environment.put("PGAPPNAME", "copysync pg_dump");
        environment.put("LC_MESSAGES", "C");
        // A timestamp in a default or in a partition's bound is printed in this zone.
        environment.put("PGTZ", "UTC");
    }

    private String path(String tool) {
        return settings.find(MigrationKeys.TOOLS)
                .map(folder -> Path.of(folder, tool).toString())
                .orElse(tool);
    }

    private static Path temporaryFile() {
        try {
            return Files.createTempFile("copysync-dump", null);
        } catch (IOException e) {
            throw new NeedsAttentionException(
                    "Cannot make a temporary file for the source's schema: " + e
                            + "\nName a writable folder with -Djava.io.tmpdir.",
                    e);
        }
    }
}

package io.copysync.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A new PostgreSQL server that can be a source, from programs of another version than the embedded one. */
public final class InstalledServer implements AutoCloseable {
    private final Path programs;
    private final String data;
    private final int port;

    public InstalledServer(Path programs, Path data) throws IOException {
        this.programs = programs;
        this.data = data.toString();
        try (ServerSocket free = new ServerSocket(0)) {
            this.port = free.getLocalPort();
        }
        run("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8");
        run(
                "pg_ctl",
                "start",
                "--log=" + data.resolve("log"),
                "--options=-F -h 127.0.0.1 -p " + port + " -c unix_socket_directories= -c wal_level=logical");
    }

    public String url() {
        return "postgresql://postgres@127.0.0.1:" + port + "/postgres";
    }

    @Override
    public void close() throws IOException {
        run("pg_ctl", "stop", "--mode=immediate");
    }

    /** PostgreSQL refuses to run as root, which a user namespace hides from it. */
    private void run(String program, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(
                System.getProperty("user.name").equals("root") ? List.of("unshare", "--user") : List.of());
        command.addAll(List.of(programs.resolve(program).toString(), "--pgdata=" + data));
        command.addAll(List.of(arguments));
        Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.onExit().join().exitValue()).as(output).isZero();
    }
}

package io.copysync.cutover;

import static io.copysync.testing.SyncPair.eventually;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.config.ServerUrl;
import io.copysync.migrate.Dumps;
import io.copysync.support.Threads;
import io.copysync.testing.Cli;
import io.copysync.testing.MySqlSync;
import io.copysync.testing.SyncPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the commands of docs/migrate.md with the settings that it shows, in their order. */
class RunbookIT {
    private static final Pattern BLOCK = Pattern.compile("(?s)```(yaml|sh)\n(.*?)```");

    @TempDir
    Path folder;

    @Test
    void fromPostgresAndBack() throws IOException {
        try (SyncPair pair = Dumps.pair()) {
            pair.source.execute(
                    "CREATE TABLE t (id serial PRIMARY KEY, v text UNIQUE); INSERT INTO t (v) VALUES ('a')");
            List<String> more = new ArrayList<>(List.of("--set", "name=" + pair.source.name()));
            Dumps.folder().ifPresent(tools -> more.addAll(List.of("--set", "source.pg-bin=" + tools)));

            follow(steps("From PostgreSQL"), pair.source.url(), pair.target.url(), more);
            assertThat(pair.target.value("INSERT INTO t (v) VALUES ('b') RETURNING id"))
                    .isEqualTo("2");
            follow(section("\n## The way back\n", "\n## "), pair.source.url(), pair.target.url(), more);
            assertThat(pair.source.value("INSERT INTO t (v) VALUES ('c') RETURNING id"))
                    .isEqualTo("3");
            assertThat(pair.source.rows("SELECT v FROM t ORDER BY id")).containsExactly("a", "b", "c");
        }
    }

    @Test
    void fromMySql() throws IOException {
        try (MySqlSync sync = new MySqlSync()) {
            sync.source("""
                    CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, active tinyint(1) NOT NULL DEFAULT 1, v varchar(9) UNIQUE);
                    INSERT INTO t (v) VALUES ('a'), ('b'); DELETE FROM t WHERE id = 2""");
            follow(
                    steps("From MySQL into a translated schema").replace(" --fall-back", ""),
                    sync.url(),
                    sync.target().url(),
                    List.of());
            assertThat(sync.target().rows("INSERT INTO public.t (v) VALUES ('c') RETURNING id, active"))
                    .containsExactly("3|t");
        }
    }

    /** The settings under a heading, and the steps that all ways share. */
    private static String steps(String heading) throws IOException {
        return section("\n### " + heading + "\n", "\n##") + section("\n## 2. ", "\n## The way back\n");
    }

    private static String section(String start, String end) throws IOException {
        return Files.readString(Path.of("docs/migrate.md")).split(start, -1)[1].split(end, -1)[0];
    }

    /** A plain {@code run} is the service: it stays up beside the later commands, and must end by itself. */
    private void follow(String section, String oldUrl, String newUrl, List<String> more) throws IOException {
        Path file = folder.resolve("shop.yaml");
        CompletableFuture<Cli.Result> service = null;
        for (MatchResult block : BLOCK.matcher(section).results().toList()) {
            if (block.group(1).equals("yaml")) {
                Files.writeString(
                        file,
                        block.group(2)
                                .replaceAll("\\w+://\\S+@old\\S+", oldUrl)
                                .replaceAll("\\w+://\\S+@new\\S+", newUrl)
                                .replace(
                                        "schema.shop.",
                                        "schema." + ServerUrl.parse(oldUrl).database() + "."));
                continue;
            }
            for (String line : block.group(2).lines().toList()) {
                String[] arguments = Stream.concat(
                                Stream.of(line.replaceFirst(" *[#>].*", "").split(" +", -1))
                                        .skip(1),
                                more.stream())
                        .map(word -> word.replace("shop.yaml", file.toString())
                                .replace("\"$OLD\"", oldUrl)
                                .replace("\"$NEW\"", newUrl))
                        .toArray(String[]::new);
                if (arguments[0].equals("run")) {
                    service = CompletableFuture.supplyAsync(
                            () -> Cli.run(arguments), work -> Threads.start("service", work));
                } else if (arguments[0].equals("status")) {
                    eventually(() -> assertThat(Cli.run(arguments).out())
                            .contains(", running", "all, built", "Consistent    yes"));
                } else {
                    Cli.run(arguments).assertExit(0);
                }
            }
        }
        requireNonNull(service).orTimeout(1, TimeUnit.MINUTES).join().assertExit(0);
    }
}

package io.copysync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.testing.Database;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.sql.DataSource;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.postgresql.ds.PGSimpleDataSource;

/** Compiles the Java examples of docs/embedding.md, and runs each twice. Its recipes are parts of what {@link RecipesIT} runs. */
class EmbeddingDocIT {
    private static final Pattern EXAMPLE = Pattern.compile("(?s)```java\n(.*?)```");
    private static final String FRAME = """
            import io.copysync.*;
            import io.copysync.event.*;
            import io.copysync.junit.*;
            import io.copysync.source.*;
            import java.time.*;
            import java.util.*;
            import java.util.stream.*;
            import org.junit.jupiter.api.Test;
            import org.junit.jupiter.api.extension.RegisterExtension;

            public class Examples {
                public static void run(String sourceUrl, String targetUrl, javax.sql.DataSource dataSource,
                        io.micrometer.core.instrument.MeterRegistry registry, java.nio.file.Path logFile) throws Exception {
                    %s
                }
            }
            %s""";

    @TempDir
    Path folder;

    @Test
    void theExamplesDoWhatThePageSays() throws Exception {
        try (Database source = Database.source();
                Database target = Database.target();
                URLClassLoader examples = compile()) {
            source.execute("CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1), (2)");
            PGSimpleDataSource dataSource = new PGSimpleDataSource();
            ServerUrl url = ServerUrl.parse(target.url());
            dataSource.setURL(Connections.jdbcUrl(url));
            dataSource.setUser(url.user());
            dataSource.setPassword(url.password());
            for (int i = 0; i < 2; i++) {
                if (i > 0) {
                    // The stream cannot mend this, so the example must find it and copy the table again.
                    target.execute("DELETE FROM orders WHERE id = 1");
                }
                examples.loadClass("Examples")
                        .getMethod("run", String.class, String.class, DataSource.class, MeterRegistry.class, Path.class)
                        .invoke(
                                null,
                                source.url(),
                                target.url(),
                                dataSource,
                                new SimpleMeterRegistry(),
                                Path.of("src/test/resources/logs/orders.jsonl"));
            }
            target.assertEquals(source);
            assertThat(target.rows("SELECT state FROM shop.orders ORDER BY id")).containsExactly("paid", "new");
            assertThat(target.rows("SELECT * FROM stock")).containsExactly("apple|4");
            assertThat(target.value("SELECT count(*) FROM numbers")).isEqualTo("1000");
            assertThat(target.rows("TABLE clicks ORDER BY 1")).containsExactly("0", "1", "2", "3");
            assertThat(target.rows(
                            "SELECT price, to_char(_valid_from AT TIME ZONE 'UTC', 'MM') FROM prices ORDER BY 1"))
                    .containsExactly("1.20|01", "1.35|02");
            assertThat(target.value("SELECT to_regclass('copysync.stock_job') IS NULL"))
                    .isEqualTo("t");

            target.execute("DROP TABLE shop.orders");
            SummaryGeneratingListener results = new SummaryGeneratingListener();
            System.setProperty("test.database", target.url());
            LauncherFactory.create()
                    .execute(
                            LauncherDiscoveryRequestBuilder.request()
                                    .selectors(selectClass(examples.loadClass("OrdersTest")))
                                    .build(),
                            results);
            assertThat(results.getSummary().getFailures()).isEmpty();
            assertThat(results.getSummary().getTestsSucceededCount()).isEqualTo(1);
        }
    }

    private static String recipes() throws IOException {
        Path folder = Path.of("src/it/recipes");
        return Files.readString(folder.resolve("spark/src/main/java/example/SparkBatch.java"))
                + Files.readString(folder.resolve("spring-boot/src/main/java/example/OrdersService.java"));
    }

    /** An example is a class, or statements that get a block of their own. */
    private URLClassLoader compile() throws IOException {
        String recipes = recipes().replaceAll("\\s", "");
        Map<Boolean, String> code = EXAMPLE.matcher(Files.readString(Path.of("docs/embedding.md")))
                .results()
                .map(example -> example.group(1))
                .filter(example -> !recipes.contains(example.replaceAll("\\s", "")))
                .collect(Collectors.partitioningBy(
                        example -> example.startsWith("class "),
                        Collectors.mapping(
                                example -> example.startsWith("class ") ? example : "{" + example + "}", joining())));
        Path file =
                Files.writeString(folder.resolve("Examples.java"), FRAME.formatted(code.get(false), code.get(true)));
        ByteArrayOutputStream errors = new ByteArrayOutputStream();
        int exit = ToolProvider.getSystemJavaCompiler()
                .run(null, errors, errors, "-proc:none", "-cp", System.getProperty("java.class.path"), file.toString());
        assertThat(exit).as(errors.toString(UTF_8)).isZero();
        return new URLClassLoader(new URL[] {folder.toUri().toURL()}, getClass().getClassLoader());
    }
}

package io.copysync;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.copysync.config.ServerUrl;
import io.copysync.postgres.Connections;
import io.copysync.testing.Database;
import io.copysync.testing.MySqlSync;
import java.io.File;
import java.io.IOException;
import java.lang.reflect.Executable;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the programs of {@code src/it/recipes}, which the build has compiled against the installed jar. */
class RecipesIT {
    /** The options that {@code spark-submit} gives Java 17, as far as this job needs them. */
    private static final List<String> SPARK_OPTIONS = Stream.of(
                    "sun.nio.ch", "java.nio", "java.lang.invoke", "java.util", "sun.util.calendar")
            .map(name -> "--add-opens=java.base/" + name + "=ALL-UNNAMED")
            .toList();

    @TempDir
    Path folder;

    @Test
    void oneDependencyFollowsMySqlWithoutConnectsServer() throws Exception {
        assertThat(libraries("mysql"))
                .hasSizeLessThan(40)
                .noneMatch(jar -> jar.matches(".*(jetty|jersey|hk2|jakarta|swagger|antlr|protobuf).*"));
        try (MySqlSync sync = new MySqlSync()) {
            for (String change :
                    List.of("CREATE TABLE t (id int PRIMARY KEY, doc json)", "INSERT INTO t VALUES (1, '[]')")) {
                sync.source(change);
                run(
                        "mysql",
                        libraries("mysql"),
                        List.of("example.MySqlJob", sync.url(), sync.target().url()));
            }
            sync.source("INSERT INTO t VALUES (2, '{}')");
            // Hosts do not keep the order of jars, and a program that names Debezium's itself may have only one
            // connector.
            List<String> others = libraries("mysql").stream()
                    .filter(jar -> !jar.contains("mariadb"))
                    .sorted(Comparator.comparing(jar -> jar.contains("copysync")))
                    .toList();

            assertThat(run(
                            "mysql",
                            others,
                            List.of(
                                    "example.MySqlJob",
                                    sync.url(),
                                    sync.target().url())))
                    .contains("1 changes read");
            sync.assertEqual();
        }
    }

    @Test
    void aSyncWithRulesGoesOnFromItsStateOnTheOldestLibraries() throws Exception {
        try (Database source = Database.source();
                Database target = Database.target()) {
            Path settings = Files.writeString(
                    folder.resolve("job.yaml"), """
                    name: %s
                    source.url: %s
                    target.url: %s
                    table.t.keep: history
                    column.card.mask: last-2
                    log.interval: 100ms
                    """.formatted(source.name(), source.url(), target.url()));
            for (String change : List.of(
                    "CREATE TABLE t (id int PRIMARY KEY, card text); INSERT INTO t VALUES (1, '1234')",
                    "ALTER TABLE t ADD note text; UPDATE t SET card = '5678'")) {
                source.execute(change);
                assertThat(run("oldest", libraries("oldest"), List.of("example.OldestJob", settings.toString())))
                        .contains("public.t: equal", " read, ")
                        .doesNotContain("Exception", "Error");
            }

            assertThat(target.rows("SELECT card FROM t ORDER BY _valid_from")).containsExactly("**34", "**78");
        }
    }

    @Test
    void allThatTheLibraryCallsExistsInTheOldestLibraries() throws Exception {
        List<URL> jars = new ArrayList<>();
        for (String jar : libraries("oldest")) {
            jars.add(Path.of(jar).toUri().toURL());
        }
        JavaClasses product = new ClassFileImporter().importPath("target/classes");
        try (URLClassLoader oldest =
                new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
            List<JavaAccess<?>> uses = product.stream()
                    // The command line brings its own libraries.
                    .filter(type -> !type.getPackageName().matches("io\\.copysync\\.(cli|monitor|bench)"))
                    .<JavaAccess<?>>flatMap(type -> type.getAccessesFromSelf().stream())
                    .filter(use -> use.getTargetOwner()
                            .getName()
                            .matches("(org\\.(slf4j|yaml|postgresql)|com\\.(fasterxml|zaxxer)|io\\.micrometer)\\..*"))
                    .toList();

            assertThat(uses).hasSizeGreaterThan(100);
            assertThat(uses.stream().filter(use -> !exists(use, oldest)).map(JavaAccess::getDescription))
                    .isEmpty();
        }
    }

    @Test
    void aSpringBootServiceSyncsThroughItsOwnPoolAndRegistry() throws Exception {
        try (Database source = Database.source();
                Database target = Database.target()) {
            source.execute("CREATE TABLE orders (id int PRIMARY KEY); INSERT INTO orders VALUES (1), (2)");
            ServerUrl url = ServerUrl.parse(target.url());

            assertThat(run(
                            "spring-boot",
                            libraries("spring-boot"),
                            List.of(
                                    "example.OrdersService",
                                    "--orders.source=" + source.url(),
                                    "--spring.datasource.url=" + Connections.jdbcUrl(url),
                                    "--spring.datasource.username=" + url.user(),
                                    "--spring.datasource.password=" + Objects.toString(url.password(), ""))))
                    .contains("health: UP {state=RUNNING}", "meters: 1");
            target.assertEquals(source);
        }
    }

    @Test
    void aSparkBatchThatRunsTwiceWritesEachRowOnce() throws Exception {
        try (Database target = Database.target()) {
            List<String> arguments = new ArrayList<>(SPARK_OPTIONS);
            arguments.addAll(List.of("example.SparkBatch", target.url()));
            run("spark", libraries("spark"), arguments);

            assertThat(target.value("SELECT count(*), count(DISTINCT user_id) FROM visits"
                            + " WHERE seen_at = to_timestamp(user_id)"))
                    .isEqualTo("1000|1000");
        }
    }

    private static boolean exists(JavaAccess<?> use, ClassLoader loader) {
        try {
            Class<?> owner = loader.loadClass(use.getTargetOwner().getName());
            Stream<String> members = Stream.<Class<?>>iterate(owner, Objects::nonNull, Class::getSuperclass)
                    .flatMap(type -> Stream.of(type.getMethods(), type.getDeclaredMethods()))
                    .flatMap(Stream::of)
                    .map(method -> method.getName() + parameters(method));
            return Stream.of(
                            members,
                            Stream.of(owner.getDeclaredConstructors()).map(made -> "<init>" + parameters(made)),
                            Stream.of(owner.getFields()).map(field -> field.getName()))
                    .flatMap(names -> names)
                    .anyMatch(name -> use.getTarget().getFullName().equals(owner.getName() + "." + name));
        } catch (ClassNotFoundException e) {
            return false;
        }
    }

    private static String parameters(Executable code) {
        return "("
                + String.join(
                        ", ",
                        Stream.of(code.getParameterTypes()).map(Class::getName).toList()) + ")";
    }

    private static List<String> libraries(String recipe) throws IOException {
        return List.of(
                Files.readString(built(recipe).resolve("classpath")).strip().split(File.pathSeparator, -1));
    }

    private static Path built(String recipe) {
        return Path.of("target/it/recipes", recipe, "target").toAbsolutePath();
    }

    private String run(String recipe, List<String> libraries, List<String> arguments) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-cp",
                built(recipe).resolve("classes") + File.pathSeparator + String.join(File.pathSeparator, libraries)));
        command.addAll(arguments);
        Path log = folder.resolve("output");
        ProcessBuilder builder = new ProcessBuilder(command).directory(folder.toFile());
        builder.environment().put("SPARK_LOCAL_IP", "127.0.0.1");
        Process process =
                builder.redirectErrorStream(true).redirectOutput(log.toFile()).start();
        boolean ended = process.waitFor(5, TimeUnit.MINUTES);
        process.destroyForcibly();
        String output = Files.readString(log);
        assertThat(ended && process.exitValue() == 0).as(output).isTrue();
        return output;
    }
}

package io.copysync;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.copysync.testing.Database;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Checks what {@code mvn package} made, and the project in {@code src/it} that was built against the installed jar. */
class PackagingIT {
    private static final String ARTIFACT = System.getProperty("artifact");
    private static final String LOG =
            Path.of("src/test/resources/logs/orders.jsonl").toAbsolutePath().toString();

    @TempDir
    Path folder;

    @Test
    void theArchiveRunsOutsideTheCheckout() throws Exception {
        run("tar", "-xzf", ARTIFACT + "-bin.tar.gz", "--strip-components=1");
        assertThat(folder.resolve("config")).isNotEmptyDirectory();
        try (Database target = Database.target()) {
            assertThat(run(folder.resolve("bin/copysync").toString(), "replay", LOG, "--target", target.url()))
                    .contains("applied 3 changes");
            assertThat(target.rows("SELECT state FROM shop.orders ORDER BY id")).containsExactly("paid", "new");
        }
    }

    @Test
    void aSeparateProjectReplaysWithoutTheOptionalLibraries() throws Exception {
        Path built = Path.of("target/it/replay-job/target").toAbsolutePath();
        String libraries = Files.readString(built.resolve("classpath")).strip();
        assertThat(libraries).doesNotContain("debezium", "kafka", "picocli", "zonky", "logback", "junit");
        try (Database target = Database.target()) {
            String java =
                    Path.of(System.getProperty("java.home"), "bin", "java").toString();
            String classPath = built.resolve("classes") + File.pathSeparator + libraries;
            assertThat(run(java, "-cp", classPath, "example.ReplayJob", target.url(), LOG))
                    .contains("3 changes read");
            assertThat(target.rows("SELECT state FROM shop.orders ORDER BY id")).containsExactly("paid", "new");
        }
    }

    @Test
    void theJarHasAModuleNameSourcesAndJavadocOfThePublicApi() throws IOException {
        try (JarFile jar = new JarFile(ARTIFACT + ".jar");
                JarFile sources = new JarFile(ARTIFACT + "-sources.jar");
                JarFile javadoc = new JarFile(ARTIFACT + "-javadoc.jar")) {
            assertThat(jar.getManifest().getMainAttributes().getValue("Automatic-Module-Name"))
                    .isEqualTo("io.copysync");
            assertThat(sources.getEntry("io/copysync/CopySync.java")).isNotNull();
            assertThat(javadoc.stream().map(JarEntry::getName))
                    .contains("io/copysync/CopySync.html", "io/copysync/junit/CopySyncExtension.html")
                    .noneMatch(name -> name.contains("pipeline"));
        }
    }

    private String run(String... command) throws Exception {
        Process process = new ProcessBuilder(command)
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        assertThat(process.waitFor()).as(output).isZero();
        return output;
    }
}

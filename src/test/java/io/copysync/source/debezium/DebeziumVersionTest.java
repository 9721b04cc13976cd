package io.copysync.source.debezium;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.copysync.SettingsException;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DebeziumVersionTest {
    /** Before raising the version, run the tests of the Debezium sources, which exercise each internal that is used. */
    @Test
    void theBuildUsesTheSupportedRelease() {
        assertThat(DebeziumVersion.MODULES)
                .allSatisfy(
                        module -> assertThat(DebeziumVersion.version(getClass().getClassLoader(), module))
                                .get()
                                .asString()
                                .startsWith(DebeziumVersion.SUPPORTED + "."));
        DebeziumVersion.require();
    }

    @Test
    void aMissingDebeziumIsNamedByAClassThatLoadsWithoutIt() throws Exception {
        URL product =
                DebeziumVersion.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader bare = new URLClassLoader(new URL[] {product}, ClassLoader.getPlatformClassLoader())) {
            assertThatThrownBy(() -> bare.loadClass(DebeziumVersion.class.getName())
                            .getMethod("require")
                            .invoke(null))
                    .cause()
                    .hasMessageContainingAll("not on the class path", "io.debezium:debezium-embedded");
        }
    }

    @Test
    void aConnectorOfAnotherReleaseIsNamed(@TempDir Path folder) throws IOException {
        Path metadata =
                Files.createDirectories(folder.resolve("META-INF/maven/io.debezium/debezium-connector-sqlserver"));
        Files.writeString(metadata.resolve("pom.properties"), "version=3.2.0.Final");
        try (URLClassLoader added = new URLClassLoader(
                new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
            DebeziumVersion.requireConnector(added, "io.debezium.connector.mysql.MySqlConnector");
            assertThatThrownBy(() -> DebeziumVersion.requireConnector(
                            added, "io.debezium.connector.sqlserver.SqlServerConnector"))
                    .hasMessageContainingAll(
                            "debezium-connector-sqlserver 3.2.0.Final", "Debezium " + DebeziumVersion.SUPPORTED);
        }
    }

    @Test
    void anotherReleaseIsNamed(@TempDir Path folder) throws IOException {
        Files.createFile(
                Files.createDirectories(folder.resolve("io/debezium/embedded")).resolve("Connect.class"));
        Path metadata = Files.createDirectories(folder.resolve("META-INF/maven/io.debezium/debezium-embedded"));
        Files.writeString(metadata.resolve("pom.properties"), "version=2.7.4.Final");
        try (URLClassLoader older = new URLClassLoader(new URL[] {folder.toUri().toURL()}, null)) {
            assertThatThrownBy(() -> DebeziumVersion.require(older))
                    .isInstanceOf(SettingsException.class)
                    .hasMessageContainingAll("debezium-embedded 2.7.4.Final", "Debezium " + DebeziumVersion.SUPPORTED);
        }
    }
}

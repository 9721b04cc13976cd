package io.copysync.source.debezium;

import io.copysync.SettingsException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Checks that the class path has the Debezium that copysync was built for. copysync extends classes that are not part of
 * Debezium's public API, so another release could fail in any way. This class loads without Debezium.
 */
public final class DebeziumVersion {
    /** Releases that differ only in their third number have the same internals. */
    static final String SUPPORTED = "3.7";

    /** The jars whose internals are used. Maven writes each one's version into it. */
    static final List<String> MODULES = List.of(
            "debezium-embedded",
            "debezium-connector-common",
            "debezium-connector-postgres",
            "debezium-connector-mysql",
            "debezium-connector-mariadb");

    private static final Pattern CONNECTOR = Pattern.compile("io\\.debezium\\.connector\\.(\\w+)\\..+");

    private DebeziumVersion() {}

    /**
     * Call this before any class that uses Debezium is loaded.
     *
     * @throws SettingsException if Debezium is missing, or is of another release
     */
    public static void require() {
        require(DebeziumVersion.class.getClassLoader());
    }

    static void require(ClassLoader loader) {
        if (loader.getResource("io/debezium/embedded/Connect.class") == null) {
            throw new SettingsException("This source is read through Debezium, which is not on the class path.\nAdd"
                    + " io.debezium:debezium-embedded and the source's connector, both in version " + SUPPORTED + ".");
        }
        MODULES.forEach(module -> refuseOtherRelease(loader, module));
        // Earlier releases have in this jar what debezium-connector-common has now, so a connector of theirs brings it.
        refuseOtherRelease(loader, "debezium-core");
    }

    /** Checks all that a MySQL or MariaDB source needs. */
    public static void requireForMySql() {
        if (!hasClass("io.debezium.embedded.Connect") || !hasClass("io.debezium.connector.mysql.MySqlConnector")) {
            throw new SettingsException(
                    "A MySQL or MariaDB source needs Debezium's engine and its MySQL connector, which are"
                            + " not on the class path.\nAdd the dependency io.copysync:copysync-mysql, of type pom.");
        }
        require();
    }

    /** Whether the class path has a class, which this does not load. */
    public static boolean hasClass(String name) {
        return DebeziumVersion.class.getClassLoader().getResource(name.replace('.', '/') + ".class") != null;
    }

    /** Also checks the connector of this class, if it is one of Debezium's own. */
    public static void requireConnector(String className) {
        requireConnector(DebeziumVersion.class.getClassLoader(), className);
    }

    static void requireConnector(ClassLoader loader, String className) {
        Matcher own = CONNECTOR.matcher(className.strip());
        if (own.matches()) {
            refuseOtherRelease(loader, "debezium-connector-" + own.group(1).replace("db2as400", "ibmi"));
        }
        require(loader);
    }

    private static void refuseOtherRelease(ClassLoader loader, String module) {
        Optional<String> other = version(loader, module).filter(version -> !version.startsWith(SUPPORTED + "."));
        if (other.isPresent()) {
            throw new SettingsException("The class path has io.debezium:" + module + " " + other.get()
                    + ", and this copysync works only with Debezium " + SUPPORTED
                    + ".\nUse that version for all of Debezium's jars.");
        }
    }

    /** Empty if the module is missing, or was repackaged without its Maven metadata. */
    static Optional<String> version(ClassLoader loader, String module) {
        try (InputStream in = loader.getResourceAsStream("META-INF/maven/io.debezium/" + module + "/pom.properties")) {
            Properties properties = new Properties();
            if (in != null) {
                properties.load(in);
            }
            return Optional.ofNullable(properties.getProperty("version"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}

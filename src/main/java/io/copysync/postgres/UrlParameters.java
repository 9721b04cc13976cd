package io.copysync.postgres;

import io.copysync.config.ServerUrl;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Translates the parameters of a PostgreSQL URL, in libpq's or pgjdbc's spelling, into driver properties. The driver
 * ignores what it does not know, so every parameter is either translated, refused, or warned of if it is harmless.
 */
final class UrlParameters {
    /** copysync's own parameter: the seconds without an answer after which a connection is suspected to be dead. */
    static final String SILENCE_TIMEOUT = "silenceTimeout";

    /** The driver's names for libpq parameters that take the same values. */
    private static final Map<String, String> RENAMED = Map.of(
            "application_name", "ApplicationName",
            "channel_binding", "channelBinding",
            "connect_timeout", "connectTimeout",
            "gssencmode", "gssEncMode",
            "krbsrvname", "kerberosServerName",
            "require_auth", "requireAuth",
            "sslnegotiation", "sslNegotiation");

    /** A driver property, with its value for each value of the libpq parameter that it stands for. */
    private record Translation(String property, Map<String, String> values) {}

    private static final Map<String, Translation> TRANSLATED = Map.of(
            "keepalives", new Translation("tcpKeepAlive", Map.of("0", "false", "1", "true")),
            "load_balance_hosts", new Translation("loadBalanceHosts", Map.of("disable", "false", "random", "true")),
            "target_session_attrs",
                    new Translation(
                            "targetServerType",
                            Map.of(
                                    "any", "any",
                                    "primary", "primary",
                                    "read-write", "primary",
                                    "standby", "secondary",
                                    "read-only", "secondary",
                                    "prefer-standby", "preferSecondary")));

    /**
     * Parameters that change neither which server is reached, nor how safely, nor any value. The savepoints that the driver
     * sets and releases with {@code autosave} would take copysync's own with them.
     */
    private static final Set<String> HARMLESS = Set.of(
            "autosave",
            "cleanupSavepoints",
            "client_encoding",
            "fallback_application_name",
            "keepalives_count",
            "keepalives_idle",
            "keepalives_interval",
            "loggerFile",
            "loggerLevel",
            "sslcompression",
            "tcp_user_timeout");

    private static final Set<String> ADDRESS =
            Set.of("host", "hostaddr", "port", "dbname", "service", "PGHOST", "PGPORT", "PGDBNAME");

    /** These name a class of the user's, which may read parameters of its own. */
    private static final Set<String> PLUGINS = Set.of("socketFactory", "sslfactory", "authenticationPluginClassName");

    private static final Set<String> SECONDS =
            Set.of("connectTimeout", "loginTimeout", "socketTimeout", SILENCE_TIMEOUT);

    private final ServerUrl url;
    private final List<String> known = PgDriver.propertyNames();
    private final Map<String, String> properties = new HashMap<>();

    private UrlParameters(ServerUrl url) {
        this.url = url;
    }

    /** @throws io.copysync.SettingsException if a parameter cannot have its effect and may matter */
    static Map<String, String> toDriverProperties(ServerUrl url) {
        UrlParameters parameters = new UrlParameters(url);
        url.parameters().forEach(parameters::translate);
        parameters.applyRootCertificate();
        return parameters.properties;
    }

    private void translate(String name, String value) {
        Translation translation = TRANSLATED.get(name);
        String property = RENAMED.getOrDefault(name, name);
        if (ADDRESS.contains(name)) {
            throw url.refuseParameter(name, "Write the address as postgresql://host:port/database.");
        } else if (name.equals("replication")) {
            throw url.refuseParameter(name, "copysync opens its replication connections itself. Remove it.");
        } else if (Balancing.isParameter(name)) {
            // copysync follows it itself, and only its value is checked here.
            Balancing unused = Balancing.of(url);
        } else if (HARMLESS.contains(name)) {
            url.warnOfIgnoredParameter(name, "It can be removed.");
        } else if (translation != null) {
            String translated = translation.values().get(value);
            if (translated == null) {
                throw refuseValue(name, new TreeSet<>(translation.values().keySet()));
            }
            set(name, translation.property(), translated);
        } else if (known.contains(property) || name.equals(SILENCE_TIMEOUT)) {
            checkValue(name, property, value);
            set(name, property, value);
        } else {
            passToPluginOrRefuse(name, value);
        }
    }

    /** The driver reads a flag that it does not understand as false, so that {@code ssl=1} would not demand TLS. */
    private void checkValue(String name, String property, String value) {
        if (SECONDS.contains(property)) {
            if (!value.matches(property.equals(SILENCE_TIMEOUT) ? "[1-9]\\d{0,4}" : "\\d{1,6}")) {
                throw url.refuseParameter(name, "Give it a whole number of seconds.");
            }
            return;
        }
        List<String> choices = property.equals("ssl") ? List.of("true", "false") : PgDriver.choices(property);
        boolean bareSsl = property.equals("ssl") && value.isEmpty();
        if (!choices.isEmpty() && !bareSsl && choices.stream().noneMatch(value::equalsIgnoreCase)) {
            throw refuseValue(name, choices);
        }
    }

    private void passToPluginOrRefuse(String name, String value) {
        Optional<String> meant = known.stream()
                .filter(property -> simplify(property).equals(simplify(name)))
                .findFirst();
        if (meant.isPresent()) {
            throw url.refuseParameter(name, "Write it as '" + meant.get() + "'.");
        }
        if (name.toLowerCase(Locale.ROOT).matches("(ssl|gss|require).*")
                || url.parameters().keySet().stream().noneMatch(PLUGINS::contains)) {
            throw url.refuseParameter(
                    name,
                    "The PostgreSQL JDBC driver has no parameter for it. Remove it; docs/postgresql.md lists the"
                            + " parameters.");
        }
        url.warnOfIgnoredParameter(name, "Only a class that the URL names can read it.");
        set(name, name, value);
    }

    /** libpq checks the server's certificate whenever it has a root certificate. The driver only does in two modes. */
    private void applyRootCertificate() {
        String root = properties.get("sslrootcert");
        if (root == null || properties.containsKey("sslfactory")) {
            return;
        }
        boolean ssl = !properties.getOrDefault("ssl", "false").equalsIgnoreCase("false");
        String mode = properties
                .getOrDefault("sslmode", ssl || root.equals("system") ? "verify-full" : "prefer")
                .toLowerCase(Locale.ROOT);
        if (root.equals("system")) {
            if (!mode.equals("verify-full")) {
                throw url.refuseParameter("sslrootcert", "The value 'system' needs sslmode=verify-full.");
            }
            properties.remove("sslrootcert");
            properties.put("sslmode", mode);
            properties.put("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
        } else if (mode.equals("require")) {
            properties.put("sslmode", "verify-ca");
        } else if (mode.equals("disable")) {
            url.warnOfIgnoredParameter("sslrootcert", "The URL turns TLS off.");
        } else if (!mode.startsWith("verify-")) {
            throw url.refuseParameter(
                    "sslrootcert", "The server's certificate would not be checked. Add sslmode=verify-full.");
        }
    }

    private void set(String name, String property, String value) {
        String earlier = properties.put(property, value);
        if (earlier != null && !earlier.equals(value)) {
            throw url.refuseParameter(name, "The URL sets the same thing under another name. Remove one of the two.");
        }
    }

    private RuntimeException refuseValue(String name, Iterable<String> choices) {
        return url.refuseParameter(name, "Its value must be one of: " + String.join(", ", choices) + ".");
    }

    private static String simplify(String name) {
        return name.replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
    }
}

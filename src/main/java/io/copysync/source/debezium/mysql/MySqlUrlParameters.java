package io.copysync.source.debezium.mysql;

import io.copysync.config.ServerUrl;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Turns a source URL's parameters into Debezium's settings. A parameter must hold for both the JDBC connections and the
 * binlog's connection. One that cannot is refused, or ignored with a warning if it is known to be harmless.
 */
final class MySqlUrlParameters {
    /** Debezium's setting, by parameter in lower case and without hyphens or underscores. */
    private static final Map<String, String> SETTINGS = Map.ofEntries(
            Map.entry("connecttimeout", "connect.timeout.ms"),
            Map.entry("sockettimeout", "driver.socketTimeout"),
            Map.entry("tcpkeepalive", "driver.tcpKeepAlive"),
            Map.entry("usecompression", "driver.useCompression"),
            Map.entry("connectionattributes", "driver.connectionAttributes"),
            Map.entry("allowpublickeyretrieval", "driver.allowPublicKeyRetrieval"),
            Map.entry("trustcertificatekeystoreurl", "database.ssl.truststore"),
            Map.entry("truststore", "database.ssl.truststore"),
            Map.entry("trustcertificatekeystorepassword", "database.ssl.truststore.password"),
            Map.entry("truststorepassword", "database.ssl.truststore.password"),
            Map.entry("clientcertificatekeystoreurl", "database.ssl.keystore"),
            Map.entry("keystore", "database.ssl.keystore"),
            Map.entry("clientcertificatekeystorepassword", "database.ssl.keystore.password"),
            Map.entry("keystorepassword", "database.ssl.keystore.password"));

    /** The older switches, with the mode that each asks for when it is on. */
    private static final Map<String, TlsMode> SWITCHES = Map.of(
            "usessl",
            TlsMode.REQUIRED,
            "ssl",
            TlsMode.REQUIRED,
            "requiressl",
            TlsMode.REQUIRED,
            "verifyservercertificate",
            TlsMode.VERIFY_CA);

    /** Parameters for an application's own sessions, about time zones, encodings, caches and batches. */
    private static final Pattern HARMLESS =
            Pattern.compile("(server|connection)?timezone|character(encoding|setresults)"
                    + "|charset|useunicode|connectioncollation|zerodatetimebehavior|tinyint1isbit|yearisdatetype|parsetime|loc"
                    + "|uselegacydatetimecode|usejdbccomplianttimezoneshift|autoreconnect(forpools)?|maxreconnects"
                    + "|failoverreadonly|rewritebatchedstatements|allowmultiqueries|(cache|useserver)prepstmts|prepstmtcache.*"
                    + "|usecursorfetch|defaultfetchsize|useinformationschema|nullcatalogmeanscurrent|useaffectedrows"
                    + "|createdatabaseifnotexist|sessionvariables|permitmysqlscheme|maxallowedpacket");

    private MySqlUrlParameters() {}

    /** The settings that the parameters stand for, without the TLS mode. */
    static Map<String, String> settings(ServerUrl url) {
        Map<String, String> settings = new HashMap<>();
        url.parameters().forEach((name, value) -> {
            String key = normal(name);
            String setting = SETTINGS.get(key);
            if (key.equals("allowpublickeyretrieval") && !isOn(url, name)) {
                url.warnOfIgnoredParameter(name, "The binlog's connection fetches the key whenever it has no TLS.");
            } else if (setting != null) {
                if (key.endsWith("timeout") && !value.matches("\\d{1,9}")) {
                    throw url.refuseParameter(name, "Give a number of milliseconds.");
                }
                settings.put(setting, key.endsWith("url") ? value.replaceFirst("^file:(//)?", "") : value);
            } else if (HARMLESS.matcher(key).matches()) {
                url.warnOfIgnoredParameter(name, "copysync sets up its own sessions, so that values arrive unchanged.");
            } else if (!key.equals("sslmode") && !SWITCHES.containsKey(key)) {
                throw url.refuseParameter(
                        name,
                        "It would not hold for the binlog's connection. Remove it. docs/mysql.md lists the parameters that"
                                + " do, such as sslMode and trustStore.");
            }
        });
        return settings;
    }

    /** The strictest TLS mode that any parameter asks for. */
    static Optional<TlsMode> tlsMode(ServerUrl url) {
        List<TlsMode> asked = new ArrayList<>();
        url.parameters().forEach((name, value) -> {
            String key = normal(name);
            TlsMode whenOn = SWITCHES.get(key);
            if (key.equals("sslmode")) {
                asked.add(TlsMode.parse(value));
            } else if (whenOn != null && isOn(url, name)) {
                asked.add(whenOn);
            } else if (key.equals("usessl") || key.equals("ssl")) {
                asked.add(TlsMode.DISABLED);
            }
        });
        return asked.stream().max(Comparator.naturalOrder());
    }

    private static boolean isOn(ServerUrl url, String name) {
        String value = url.parameters().getOrDefault(name, "");
        if (!value.matches("(?i)true|yes|1|false|no|0|")) {
            throw url.refuseParameter(name, "Give true or false.");
        }
        return value.matches("(?i)true|yes|1|");
    }

    private static String normal(String name) {
        return name.replaceAll("[-_]", "").toLowerCase(Locale.ROOT);
    }
}

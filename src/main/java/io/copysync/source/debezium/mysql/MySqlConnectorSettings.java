package io.copysync.source.debezium.mysql;

import io.copysync.SettingsException;
import io.copysync.config.DebeziumKeys;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.source.mysql.server.Flavor;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns the source's URL and {@code source.debezium.*} into Debezium's settings. */
final class MySqlConnectorSettings {
    static final String SERVER_ID = "database.server.id";

    private static final String TLS_MODE = "database.ssl.mode";
    private static final Pattern ADDRESS = Pattern.compile("([^,]+?)(?::(\\d+))?");
    private static final Pattern ABOUT_CONNECTIONS =
            Pattern.compile("driver\\..+|connect\\.timeout\\.ms|binlog\\.net\\..+|use\\.nongraceful\\.disconnect"
                    + "|database\\.(?!include\\.|exclude\\.|initial\\.).+");

    private MySqlConnectorSettings() {}

    static Map<String, String> of(Settings settings, Flavor flavor) {
        ServerUrl url = settings.get(Keys.SOURCE_URL);
        Matcher address = ADDRESS.matcher(url.hosts());
        if (!address.matches()) {
            throw new SettingsException(url + " names several hosts. Binlog positions hold on one server: name that.");
        }
        Map<String, String> all = new HashMap<>();
        all.put("name", settings.get(Keys.NAME));
        all.put("topic.prefix", settings.get(Keys.NAME));
        all.put("connector.class", BinlogConnector.class.getName());
        all.put(BinlogConnector.FLAVOR, flavor.name());
        all.put("database.hostname", address.group(1));
        all.put("database.port", Objects.toString(address.group(2), "3306"));
        all.put("database.user", Objects.toString(url.user(), System.getProperty("user.name")));
        all.put(
                "database.password",
                Objects.toString(url.password(), Objects.toString(System.getenv("MYSQL_PWD"), "")));
        all.put(flavor == Flavor.MYSQL ? "database.connectionTimeZone" : "database.timezone", "+00:00");
        all.put("connect.timeout.ms", "10000");
        all.put("connect.keep.alive", "false");
        // Heartbeats come at four fifths of this. Only by sending one does an idle server notice that a reader has
        // gone.
        all.put("connect.keep.alive.interval.ms", "250");
        // A slow target must not make the server hang up.
        all.put("binlog.net.write.timeout", "86400");
        all.put(SERVER_ID, anyServerId());
        all.putAll(MySqlUrlParameters.settings(url));
        settings.each(DebeziumKeys.PASS_THROUGH).forEach((key, value) -> {
            if (!ABOUT_CONNECTIONS.matcher(key).matches()) {
                throw new SettingsException("source.debezium." + key + " would have no effect: for MySQL and MariaDB,"
                        + " Debezium takes settings for its connections only.\nRemove it. docs/mysql.md lists those"
                        + " that pass, and tables.* and table.* choose what is synced.");
            }
            all.put(key, value);
        });
        Stream.concat(
                        MySqlUrlParameters.tlsMode(url).stream(),
                        Stream.ofNullable(all.get(TLS_MODE)).map(TlsMode::parse))
                .max(Comparator.naturalOrder())
                .ifPresent(mode -> {
                    if (mode == TlsMode.PREFERRED && flavor == Flavor.MARIADB) {
                        url.warnOfIgnoredParameter(
                                "sslMode", "MariaDB's driver cannot prefer TLS, and uses none. Give sslMode=required.");
                    }
                    all.put(TLS_MODE, mode.spelling(flavor));
                });
        boolean verifies = all.getOrDefault(TLS_MODE, "").startsWith("verify");
        if (!verifies && MySqlUrlParameters.settings(url).containsKey("database.ssl.truststore")) {
            throw new SettingsException(
                    url
                            + " names a trust store, which only a mode that verifies the server consults.\nAdd sslMode=verify_ca or sslMode=verify_identity to it.");
        }
        return all;
    }

    /** A random server id. The server disconnects a reader when another connects with the same id. */
    static String anyServerId() {
        return Long.toString(ThreadLocalRandom.current().nextLong(1L << 30, 1L << 31));
    }
}

package io.copysync.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.copysync.SettingsException;
import java.net.URLDecoder;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A database's address, from a URL in psql's or JDBC's form. It prints without its password or parameters.
 *
 * @param scheme {@code postgresql}, {@code mysql} or {@code mariadb}
 * @param hosts {@code host[:port]}, or several with commas between them
 * @param parameters for the driver, without user and password
 */
public record ServerUrl(
        String scheme,
        String hosts,
        String database,
        @Nullable String user,
        @Nullable String password,
        Map<String, String> parameters) {

    private static final String HOST = "(?:[\\w.-]+|\\[[\\w:.%]+])(?::\\d{1,5})?";
    private static final String KINDS = "postgres(?:ql)?|yugabytedb|mysql|mariadb";
    private static final Pattern KIND = Pattern.compile("(?i)jdbc:([a-z][a-z\\d]*):|([a-z][a-z\\d+.-]*)://");
    private static final Pattern FORM =
            Pattern.compile("(?i:(?:jdbc:)?(?<scheme>" + KINDS + "))://(?:(?<user>[^:/?]*)(?::(?<password>[^/]*))?@)?"
                    + "(?<hosts>" + HOST + "(?:," + HOST + ")*)?(?:/(?<database>[^?@]*))?(?:\\?(?<query>.*))?");
    private static final Pattern SECRET =
            Pattern.compile("(?i)(?<=://)([^:/\\s]*:)\\S+(?=@)|(password[=:] ?)[^&\\s'\"]+");
    private static final Set<String> WARNINGS_GIVEN = ConcurrentHashMap.newKeySet();

    public static ServerUrl parse(String text) {
        Matcher url = FORM.matcher(text.strip());
        if (!url.matches()) {
            throw new IllegalArgumentException();
        }
        Map<String, String> parameters = new LinkedHashMap<>();
        Pattern.compile("&")
                .splitAsStream(Objects.toString(url.group("query"), ""))
                .filter(pair -> !pair.isEmpty())
                .map(pair -> pair.split("=", 2))
                .forEach(pair -> parameters.put(decode(pair[0]), pair.length > 1 ? decode(pair[1]) : ""));
        for (String part : List.of("user", "password")) {
            if (url.group(part) != null && !url.group(part).isEmpty()) {
                parameters.putIfAbsent(part, decode(url.group(part)));
            }
        }
        String scheme = url.group("scheme").toLowerCase(Locale.ROOT);
        String hosts = Objects.toString(url.group("hosts"), "localhost");
        if (scheme.equals("yugabytedb")) {
            // The smart driver's URLs differ only in their default port.
            hosts = Stream.of(hosts.split(",", -1))
                    .map(host -> host.matches(".*:\\d+") ? host : host + ":5433")
                    .collect(Collectors.joining(","));
        }
        return new ServerUrl(
                scheme.matches("postgres|yugabytedb") ? "postgresql" : scheme,
                hosts,
                decode(Objects.toString(url.group("database"), "")),
                parameters.remove("user"),
                parameters.remove("password"),
                Collections.unmodifiableMap(parameters));
    }

    /** The scheme of a URL, such as {@code sqlserver}, if it is none that {@link #parse} takes. */
    static Optional<String> unknownKind(String text) {
        Matcher start = KIND.matcher(text.strip());
        return start.lookingAt()
                ? Optional.of(Objects.requireNonNullElse(start.group(1), start.group(2)))
                        .filter(kind -> !kind.matches("(?i)" + KINDS))
                : Optional.empty();
    }

    /** Hides whatever looks like a password in a text, such as a mistyped argument. */
    public static String hidePasswords(String text) {
        return SECRET.matcher(text).replaceAll("$1$2***");
    }

    public boolean isPostgres() {
        return scheme.equals("postgresql");
    }

    public boolean hasSeveralHosts() {
        return hosts.contains(",");
    }

    public ServerUrl withHosts(String others) {
        return new ServerUrl(scheme, others, database, user, password, parameters);
    }

    public ServerUrl withDatabase(String name) {
        return new ServerUrl(scheme, hosts, name, user, password, parameters);
    }

    /** Returns the error for a parameter that cannot have its effect. The reason is one or more whole sentences. */
    public SettingsException refuseParameter(String name, String reason) {
        return new SettingsException("The parameter '" + name + "' in the URL " + this + " cannot be used. " + reason);
    }

    /** Warns, once per process, that a harmless parameter has no effect. The reason is one or more whole sentences. */
    public void warnOfIgnoredParameter(String name, String reason) {
        String warning = "The parameter '" + name + "' in the URL " + this + " has no effect. " + reason;
        if (WARNINGS_GIVEN.add(warning)) {
            LoggerFactory.getLogger(ServerUrl.class).warn("{}", warning);
        }
    }

    @Override
    public String toString() {
        return scheme + "://" + (user == null ? "" : user + "@") + hosts + "/" + database;
    }

    private static String decode(String text) {
        return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
    }
}

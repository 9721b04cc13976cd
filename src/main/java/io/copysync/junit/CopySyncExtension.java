package io.copysync.junit;

import io.copysync.CopySync;
import io.copysync.Report;
import io.copysync.SettingsException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.postgres.SqlErrors;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.extension.BeforeTestExecutionCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.platform.commons.support.AnnotationSupport;

/**
 * Replays logs from the class path into a database, each time from their start, and compares its tables with expected
 * rows. Register it with {@code @RegisterExtension}. It empties no table.
 */
public final class CopySyncExtension implements BeforeTestExecutionCallback {
    private interface Connector {
        Connection connect() throws SQLException;
    }

    private final UnaryOperator<CopySync.Builder> configure;
    private final Connector connector;

    private CopySyncExtension(UnaryOperator<CopySync.Builder> configure, Connector connector) {
        this.configure = configure;
        this.connector = connector;
    }

    /** For the database at a URL, which is asked for at each use, so that a container may start later. */
    public static CopySyncExtension target(Supplier<String> url) {
        return new CopySyncExtension(
                builder -> builder.target(url.get()),
                () -> Connections.open(
                        Settings.of(Map.of(Keys.TARGET_URL.key(), url.get())).get(Keys.TARGET_URL)));
    }

    /** For the database of a data source. */
    public static CopySyncExtension target(DataSource connections) {
        return new CopySyncExtension(builder -> builder.target(connections), connections::getConnection);
    }

    /** An extension like this one with a further setting, such as {@code table.orders.key}. */
    public CopySyncExtension set(String key, String value) {
        return new CopySyncExtension(builder -> configure.apply(builder).set(key, value), connector);
    }

    /** Applies a log from the class path, such as {@code logs/orders.jsonl}. */
    public Report replay(String resource) {
        CopySync copySync = configure
                .apply(CopySync.builder().set(Keys.NAME.key(), "copysync_test").fromStart())
                .build();
        InputStream log =
                Thread.currentThread().getContextClassLoader().getResourceAsStream(resource.replaceFirst("^/", ""));
        if (log == null) {
            throw new SettingsException(
                    "The log " + resource + " is not on the class path. Give its path below src/test/resources.");
        }
        return copySync.replay(resource, log);
    }

    /**
     * Fails, showing the difference, unless a table has just these rows in any order.
     *
     * @param table as {@code schema.table} or, in {@code public}, {@code table}; without quotes
     * @param expected a line of column names, then a line per row, with {@code |} between values. A value is what {@code
     *     ::text} gives in UTC, or {@code NULL}. Other columns are not compared
     */
    public void assertTable(String table, String expected) {
        try (Connection connection = connector.connect()) {
            new ExpectedRows(table, expected).assertIn(connection);
        } catch (SQLException e) {
            throw new AssertionError("Cannot read " + table + ": " + SqlErrors.describe(e), e);
        }
    }

    @Override
    public void beforeTestExecution(ExtensionContext context) {
        Stream.of(context.getRequiredTestClass(), context.getRequiredTestMethod())
                .flatMap(element -> AnnotationSupport.findAnnotation(element, Replay.class).stream())
                .flatMap(replay -> Stream.of(replay.value()))
                .forEach(this::replay);
    }
}

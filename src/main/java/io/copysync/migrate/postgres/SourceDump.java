package io.copysync.migrate.postgres;

import io.copysync.CopySyncException;
import io.copysync.config.Keys;
import io.copysync.config.ServerUrl;
import io.copysync.config.Settings;
import io.copysync.postgres.Connections;
import io.copysync.postgres.Sql;
import io.copysync.postgres.SqlErrors;
import io.copysync.support.Threads;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The dump of a PostgreSQL source's schema, which is made again only when that has changed. Any thread may call it. */
public final class SourceDump {
    private static final Logger LOG = LoggerFactory.getLogger(SourceDump.class);

    /**
     * Before version 15, {@code public} belongs to the superuser that made the server, whose OID is 10. Nobody has chosen that,
     * and only a superuser could repeat it in the target.
     */
    private static final String PUBLIC_HAS_FIRST_OWNER = """
            SELECT 1 FROM pg_namespace
            WHERE nspname = 'public' AND nspowner = 10 AND current_setting('server_version_num')::int < 150000""";

    private final Settings settings;
    private String version = "";
    private List<DumpEntry> entries = List.of();

    /** Connects to nothing yet. */
    public SourceDump(Settings settings) {
        this.settings = settings;
    }

    /** Makes the dump in the background, so that it is ready when it is needed. Returns the thread that does. */
    public Thread prefetch() {
        return Threads.start("copysync-dump", () -> {
            try {
                entries();
            } catch (CopySyncException e) {
                LOG.debug("Whoever needs the dump will meet and report this too", e);
            }
        });
    }

    synchronized List<DumpEntry> entries() {
        ServerUrl url = settings.get(Keys.SOURCE_URL);
        String now;
        boolean keepsOwnerOfPublic;
        boolean namesNotNulls;
        try (Connection connection = Connections.open(url)) {
            now = Inventory.version(connection);
            if (now.equals(version)) {
                return entries;
            }
            keepsOwnerOfPublic = !Sql.exists(connection, PUBLIC_HAS_FIRST_OWNER);
            namesNotNulls = connection.getMetaData().getDatabaseMajorVersion() >= 18;
        } catch (SQLException e) {
            throw SqlErrors.explain("Cannot read the schema of the source " + url, e);
        }
        entries = new DumpTools(settings)
                .dump().stream()
                        .map(entry -> keepsOwnerOfPublic ? entry : entry.withoutOwnerOfPublic())
                        .map(entry -> namesNotNulls ? entry : entry.withoutInheritedNotNulls())
                        .toList();
        version = now;
        return entries;
    }
}

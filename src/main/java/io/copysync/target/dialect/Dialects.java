package io.copysync.target.dialect;

import io.copysync.SettingsException;
import io.copysync.config.Settings;
import io.copysync.config.StorageKeys;
import io.copysync.config.StorageKeys.DialectName;
import io.copysync.config.ValueType;
import java.sql.Connection;
import java.sql.SQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Chooses the dialect. */
public final class Dialects {
    private static final Logger LOG = LoggerFactory.getLogger(Dialects.class);

    private Dialects() {}

    /** The dialect that {@code target.dialect} names, or else the server's own. */
    public static Dialect detect(Connection connection, Settings settings) throws SQLException {
        Server server = Server.ask(connection);
        DialectName name = settings.find(StorageKeys.DIALECT).orElse(server.engine());
        if (server.speaks().contains(name)) {
            if (name == DialectName.ZEDSTORE) {
                if (settings.find(StorageKeys.DIALECT).isEmpty()) {
                    throw new SettingsException("The target has Zedstore. " + ZedstoreDialect.LOSES_ROWS
                            + "\nCreate ordinary tables there:  --set target.dialect=postgresql"
                            + "\nor take that risk, for an experiment:  --set target.dialect=zedstore");
                }
                LOG.warn("{}\n{}", ZedstoreDialect.LOSES_ROWS, ZedstoreDialect.LOSES_ROWS_FIX);
            }
            return of(name, settings, server);
        }
        if (server.engine() != DialectName.POSTGRESQL) {
            throw new SettingsException("target.dialect is %s, but the target is %s. Remove the setting."
                    .formatted(ValueType.word(name), ValueType.word(server.engine())));
        }
        return new Rehearsal(of(name, settings, Server.assumed(name)), settings, server);
    }

    /** The dialect that {@code target.dialect} names, for a current release of its engine. No server is asked. */
    public static Dialect offline(Settings settings) {
        DialectName name = settings.find(StorageKeys.DIALECT).orElse(DialectName.POSTGRESQL);
        return of(name, settings, Server.assumed(name));
    }

    static BaseDialect of(DialectName name, Settings settings, Server server) {
        return switch (name) {
            case POSTGRESQL -> new PostgresDialect(settings, server);
            case GREENPLUM -> new GreenplumDialect(settings, server);
            case YMATRIX -> new YMatrixDialect(settings, server);
            case YUGABYTEDB -> new YugabyteDialect(settings, server);
            case ZEDSTORE -> new ZedstoreDialect(settings, server);
        };
    }
}

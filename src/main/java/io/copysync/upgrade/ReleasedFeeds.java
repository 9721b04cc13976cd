package io.copysync.upgrade;

import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.state.KeepingStore;
import io.copysync.state.StateSession;
import io.copysync.state.StateTable;
import io.copysync.state.TableState;
import io.copysync.state.TableStateStore;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Works out what a sync of release 0.2.0 has written, which stored no footprints. Its state tells which tables and columns
 * it wrote last and which columns it left out, but not whether it made them.
 */
public final class ReleasedFeeds {
    /** The columns of a share that were fed. The source and the key are known only for a live sync. */
    public record Written(TableShare share, @Nullable TableName source, List<String> key, List<String> columns) {}

    private ReleasedFeeds() {}

    /** What a live sync has written, and the tables of a log or job that are more than mirrors. */
    public static List<Written> read(Connection connection, StateTable state) throws SQLException {
        Map<TableShare, KeepingStore.Entry> kept = new KeepingStore(state).read(connection);
        List<Written> written = new ArrayList<>();
        for (TableState table : TableStateStore.read(connection, state).values()) {
            kept.remove(table.target());
            TableState.Shape shape = table.columns();
            List<String> columns = Stream.concat(shape.all().stream(), shape.excluded().stream())
                    .distinct()
                    .toList();
            if (table.isAdopted()) {
                written.add(new Written(table.target(), table.source(), shape.key(), columns));
            }
        }
        kept.forEach((share, entry) -> written.add(new Written(share, null, List.of(), entry.columns())));
        return written;
    }

    /** The tables without origins that a log or job of this name has written, and that still exist. */
    public static List<TableName> tables(StateSession session) throws SQLException {
        return Sql.list(
                session.connection(),
                """
                SELECT n.nspname, c.relname FROM %s AS s JOIN pg_catalog.pg_class c ON c.oid::text = s.value
                JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE s.key LIKE 'written/%%'""".formatted(session.state().table()),
                row -> new TableName(row.getString(1), row.getString(2)));
    }

    /** The source table that the rules send to a target table, if there is one. */
    public static Optional<TableName> sourceOf(TableName table, Settings settings, ShapeRules rules) {
        List<String> schemas = new ArrayList<>(settings.each(Keys.SCHEMA_RENAME).keySet());
        schemas.add(table.schema());
        List<String> names = new ArrayList<>(settings.each(Keys.TABLE_RENAME).keySet());
        names.add(table.name());
        return names.stream()
                .flatMap(name -> schemas.stream().map(schema -> qualified(schema, name)))
                .filter(source -> rules.name(source).equals(table))
                .findFirst();
    }

    private static TableName qualified(String schema, String name) {
        int dot = name.indexOf('.');
        return new TableName(dot < 0 ? schema : name.substring(0, dot), name.substring(dot + 1));
    }
}

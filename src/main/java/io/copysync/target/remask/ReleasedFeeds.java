package io.copysync.target.remask;

import io.copysync.config.Keys;
import io.copysync.event.TableName;
import io.copysync.event.TableShare;
import io.copysync.postgres.Sql;
import io.copysync.shape.ShapeRules;
import io.copysync.target.TargetSession;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Release 0.2.0 stored neither the source nor the key of a table that a log or job wrote. This works them out. */
final class ReleasedFeeds {
    private ReleasedFeeds() {}

    /** The tables without origins that a log or job of this name has written, and that still exist. */
    static List<TableName> tables(TargetSession session) throws SQLException {
        return Sql.list(
                session.connection(),
                """
                SELECT n.nspname, c.relname FROM %s AS s JOIN pg_catalog.pg_class c ON c.oid::text = s.value
                JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace WHERE s.key LIKE 'written/%%'""".formatted(session.state().table()),
                row -> new TableName(row.getString(1), row.getString(2)));
    }

    /** Is empty if the rules send no table there. */
    static Optional<MaskChange.Rows> rows(
            TargetSession session, ShapeRules rules, TargetTable found, TableShare share) {
        TableName table = found.name();
        List<String> schemas =
                new ArrayList<>(session.settings().each(Keys.SCHEMA_RENAME).keySet());
        schemas.add(table.schema());
        List<String> names =
                new ArrayList<>(session.settings().each(Keys.TABLE_RENAME).keySet());
        names.add(table.name());
        List<String> key = found.primaryKey().map(TargetTable.Index::columns).orElse(List.of());
        return names.stream()
                .flatMap(name -> schemas.stream().map(schema -> qualified(schema, name)))
                .filter(source -> rules.name(source).equals(table))
                .findFirst()
                .map(source -> new MaskChange.Rows(share, source, key, false));
    }

    private static TableName qualified(String schema, String name) {
        int dot = name.indexOf('.');
        return new TableName(dot < 0 ? schema : name.substring(0, dot), name.substring(dot + 1));
    }
}

package io.copysync.sync.survey;

import io.copysync.NeedsAttentionException;
import io.copysync.config.Keys;
import io.copysync.config.Settings;
import io.copysync.event.Table;
import io.copysync.migrate.mysql.Frameworks;
import io.copysync.origin.Tenancy;
import io.copysync.state.TableState;
import io.copysync.target.Alterations;
import io.copysync.target.TargetSession;
import io.copysync.target.footprint.Footprints;
import io.copysync.target.footprint.SignedColumns;
import io.copysync.target.load.SnapshotLoader;
import io.copysync.target.schema.TargetTable;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What holds when a sync first meets a table that the target has already: it is used as it is, or refused. */
public final class TableAdoption {
    private TableAdoption() {}

    /**
     * Decides about the table's rows.
     *
     * @throws NeedsAttentionException if it cannot hold the source's rows, or holds rows and no setting covers that
     */
    public static TableState.OwnRows decide(TargetSession session, Table table, TargetTable found, Settings settings)
            throws SQLException {
        List<String> fixes = new ArrayList<>(Alterations.plan(
                session,
                SignedColumns.asMade(table, found, new Footprints(session, session.state())),
                found,
                List.of()));
        for (TargetTable.Attribute attribute : found.attributes().values()) {
            if (attribute.notNull()
                    && !attribute.filled()
                    && !table.columnNames().contains(attribute.name())) {
                fixes.addAll(Alterations.plan(
                        session, new Table(table.name(), List.of(), List.of()), found, List.of(attribute.name())));
            }
        }
        // A table that origins share gains the columns of each, as it does when one of them adds a column later.
        Tenancy tenancy = Tenancy.of(table);
        boolean shared =
                !tenancy.ownsTable() && tenancy.canTellRowsIn(found.attributes().keySet());
        if (!fixes.isEmpty() && !shared) {
            fixes.addAll(0, session.catalog().types(table.types()).additions(true));
            throw new NeedsAttentionException(table.name() + " exists in the target, but its columns cannot hold the"
                    + " source's rows. If the application can fill it there by itself, as it can a search index, add it to tables.exclude,"
                    + " and have it filled after the cutover (Wagtail: manage.py update_index).\nRun on the target:  "
                    + String.join(";\n                    ", fixes) + ";");
        }
        refuseMigrations(session, table, found, settings);
        Keys.ExistingRows policy = settings.get(Keys.EXISTING_ROWS);
        if (policy == Keys.ExistingRows.REPLACE || !SnapshotLoader.hasRows(session, found, table.keeping())) {
            return TableState.OwnRows.REMOVE;
        }
        if (policy == Keys.ExistingRows.KEEP) {
            return TableState.OwnRows.KEEP;
        }
        throw new NeedsAttentionException(table.name() + " holds rows in the target that this sync did not put there."
                + "\nMake it equal to the source:       --set snapshot.existing-rows=replace"
                + "\nor merge by key, removing nothing:  --set snapshot.existing-rows=keep");
    }

    /** What has run in MySQL says nothing about a schema that the application has made in PostgreSQL. */
    private static void refuseMigrations(TargetSession session, Table table, TargetTable found, Settings settings)
            throws SQLException {
        Optional<String> framework = Frameworks.keeping(table);
        if (framework.isPresent()
                && settings.find(Keys.SOURCE_URL)
                        .filter(url -> !url.isPostgres())
                        .isPresent()
                && Tenancy.of(table).ownsTable()
                && SnapshotLoader.hasRows(session, found, table.keeping())) {
            List<String> excluded = new ArrayList<>(settings.get(Keys.EXCLUDE));
            excluded.add(table.name().name());
            throw new NeedsAttentionException(table.name() + " is where " + framework.get()
                    + " records the migrations that have run in the target."
                    + "\nLeave it alone:  --set tables.exclude=" + String.join(",", excluded)
                    + "\nor delete its rows there, and it gets the source's.");
        }
    }
}
